import { atLeast } from '../../common/versions.ts';
import type { Fields, Shape } from '../../model/shape.ts';

const TOKEN = /\}|([\w-]+)(?:@([\d.]*)-([\d.]*))?(\{|\?|#|\$|\[\])?/g;
const MARKS: Record<string, Shape> = { '?': 'boolean', '#': 'integer', $: 'text', '[]': { items: 'any' } };

/**
 * Reads the short notation for charts with a thousand keys. `a{b c}` is a mapping with two keys. After a key, `?` is a
 * boolean, `#` an integer, `$` text, `[]` a list, and nothing means anything. `a@1.2-1.4` exists from 1.2 until before 1.4.
 */
export function shapeOfOutline(outline: string, version: string): Fields {
  const root: Fields = { fields: {} };
  const parents = [root];
  for (let token = TOKEN.exec(outline); token; token = TOKEN.exec(outline)) {
    const { 1: key, 2: from, 3: until, 4: mark = '' } = token;
    const parent = key ? parents.at(-1) : parents.pop();
    if (!key || !parent) continue;
    const mapping: Fields | undefined = mark === '{' ? { fields: {} } : undefined;
    if (mapping) parents.push(mapping);
    if ((!from || atLeast(version, from)) && !(until && atLeast(version, until)))
      parent.fields[key] = mapping ?? MARKS[mark] ?? 'any';
  }
  return root;
}
