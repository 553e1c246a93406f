import type { Shape, Simple } from '../../model/shape.ts';
import type { Values } from '../../model/values.ts';

const TYPES: Record<Exclude<Simple, 'any'>, string[]> = {
  text: ['string'],
  integer: ['integer'],
  boolean: ['boolean'],
  amount: ['integer', 'string'],
  scalar: ['string', 'number', 'boolean'],
};

/** Draft 7, which Helm and editors read. A key may always be null, and only a list's entries must be complete. */
export function toJsonSchema(root: Shape, title: string): Values {
  const definitions: Values = {};
  const names = new Map<string, string>();
  const uses = new Map<string, number>();
  const count = (shape: Shape): void => {
    if (typeof shape === 'string') return;
    const text = JSON.stringify(shape);
    uses.set(text, (uses.get(text) ?? 0) + 1);
    if (uses.get(text) !== 1) return;
    if ('items' in shape) count(shape.items);
    if ('fields' in shape) Object.values(shape.fields).forEach(count);
  };

  const define = (shape: Shape, name: string, inList: boolean): Values => {
    const type = (...types: string[]): Values => ({ type: [...types, 'null'] });
    if (typeof shape === 'string') return shape === 'any' ? {} : type(...TYPES[shape]);
    if ('oneOf' in shape) return { enum: [...shape.oneOf, null] };
    if ('min' in shape) return { ...type('integer'), minimum: shape.min, maximum: shape.max };
    if ('items' in shape)
      return { ...type('array'), items: refer(shape.items, `${name}Entry`, true), maxItems: shape.maxItems };
    if ('values' in shape)
      return { ...type('object'), additionalProperties: refer(shape.values, `${name}Value`, false) };
    return {
      ...type('object'),
      additionalProperties: shape.open ?? false,
      required: inList && shape.required?.length ? shape.required : undefined,
      properties: Object.fromEntries(
        Object.entries(shape.fields).map(([key, child]) => [key, refer(child, key, false)]),
      ),
    };
  };

  const refer = (shape: Shape, key: string, inList: boolean): Values => {
    const text = JSON.stringify(shape);
    if (inList || (uses.get(text) ?? 0) < 2) return define(shape, key, inList);
    if (!names.has(text)) {
      const name = [...names.values()].includes(key) ? `${key}${names.size}` : key;
      names.set(text, name);
      definitions[name] = define(shape, key, false);
    }
    return { $ref: `#/definitions/${names.get(text)}` };
  };

  count(root);
  return { $schema: 'http://json-schema.org/draft-07/schema#', title, ...define(root, 'values', false), definitions };
}
