import { readPlainScalar } from '../values/scalars.ts';

/** Thrown wherever the quick reader meets something that it leaves to the full parser. */
export const UNUSUAL = Symbol('unusual');

const QUOTED = /^(?:'([^']*(?:''[^']*)*)'|"([^"\\]*(?:\\["\\nt][^"\\]*)*)")(?: +#[^\n]*| *)$/;
const NOT_PLAIN = /^[,[\]{}#&*!|>'"%@`]|^[-?:]([ \n]|$)|:( |$)/;
const FLOW_ITEM = / *("[^"\\]*"|'[^']*'|\w[\w./-]*) *(?:,|$)/y;

/** Joins a scalar's lines as YAML does: a break is a space, and a blank line is a break. */
export function fold(lines: string): string {
  return lines.replace(/\n+/g, (breaks) => (breaks.length === 1 ? ' ' : breaks.slice(1)));
}

export function withoutTrailingSpaces(text: string): string {
  let end = text.length;
  while (text.charCodeAt(end - 1) === 32) end--;
  return text.slice(0, end);
}

export function readPlain(text: string): unknown {
  if (NOT_PLAIN.test(text)) throw UNUSUAL;
  return readPlainScalar(text);
}

/** Undefined while the closing quote is missing. */
export function readQuoted(text: string): string | undefined {
  const match = QUOTED.exec(text);
  return match
    ? (match[1]?.replaceAll("''", "'") ?? (JSON.parse(`"${match[2]?.replaceAll('\n', '\\n')}"`) as string))
    : undefined;
}

/** `{}`, and a list of simple scalars on one line. */
export function readFlow(text: string): unknown {
  const trimmed = withoutTrailingSpaces(text);
  if (trimmed === '{}') return {};
  if (trimmed[0] !== '[' || trimmed.at(-1) !== ']') throw UNUSUAL;
  const inner = trimmed.slice(1, -1);
  const items: unknown[] = [];
  for (FLOW_ITEM.lastIndex = 0; FLOW_ITEM.lastIndex < inner.length; ) {
    const item = FLOW_ITEM.exec(inner)?.[1];
    if (item === undefined) throw UNUSUAL;
    items.push(/^["']/.test(item) ? item.slice(1, -1) : readPlainScalar(item));
  }
  return items;
}
