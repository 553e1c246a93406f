import { isMapping } from '../common/data.ts';
import { unicodeEscape } from '../common/text.ts';
import type { Values } from '../model/index.ts';
import { readPlainScalar } from './scalars.ts';

// YAML forbids these in a file, or reads them as line ends, and JSON leaves them bare.
const UNSAFE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;
const LONGEST_SIMPLE_KEY = 200;

function quoted(text: string): string {
  const isPlain = /^([A-Za-z/][\w./-]*|(\d+\.){3}[\d/]+)$/.test(text) && readPlainScalar(text) === text;
  if (isPlain) return text;
  return JSON.stringify(text).replace(UNSAFE, unicodeEscape);
}

function inline(value: unknown): string {
  return typeof value === 'string' ? quoted(value) : (JSON.stringify(value) ?? 'null');
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** The lines of a list or mapping; none for a value that fits after its key. */
function blockOf(value: unknown): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const [first = inline(item), ...rest] = blockOf(item);
      return [`- ${first}`, ...indented(rest)];
    });
  }
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    if (child === undefined) return [];
    const name = quoted(key);
    const [above, label] = name.length > LONGEST_SIMPLE_KEY ? [[`? ${name}`], ':'] : [[], `${name}:`];
    const block = blockOf(child);
    return [...above, block.length > 0 ? label : `${label} ${inline(child)}`, ...indented(block)];
  });
}

/** YAML that Helm reads back as the same values. General YAML writers follow 1.2, and leave `on` and `0755` bare. */
export function writeValues(values: Values): string {
  return `${blockOf(values).join('\n') || '{}'}\n`;
}
