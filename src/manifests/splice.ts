import { isMap, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { isMergeKey } from '../values/build.ts';
import { readPlainScalar } from '../values/scalars.ts';

export type Simple = string | boolean;
export type Item = Record<string, Simple>;

export function splice(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset);
}

function lineBreakIn(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

/** Quoted wherever YAML 1.1 would read it as anything but this string. */
export function blockScalar(value: Simple): string {
  const plain = typeof value === 'string' && /^[a-z][\w./-]*$/i.test(value) && readPlainScalar(value) === value;
  return plain ? value : JSON.stringify(value);
}

export function blockItems(items: readonly Item[]): string[] {
  return items.flatMap((item) =>
    Object.entries(item).map(([key, value], index) => `${index === 0 ? '-' : ' '} ${key}: ${blockScalar(value)}`),
  );
}

/** Adds lines below the one in which `offset` lies; an offset at the start of a line counts as the line above. */
export function addLinesAfter(text: string, offset: number, indent: number, lines: readonly string[]): string {
  const lineBreak = lineBreakIn(text);
  const added = lines.map((line) => ' '.repeat(indent) + line).join(lineBreak);
  const end = text.indexOf('\n', offset - 1);
  return end < 0 ? text + lineBreak + added : splice(text, end + 1, end + 1, added + lineBreak);
}

/** The column of a block mapping's keys, counting an anchor or tag on the first. */
export function keyColumn(text: string, map: YAMLMap.Parsed): number {
  const start = map.items[0]?.key.range[0] ?? map.range[0];
  return /^[ -]*/.exec(text.slice(lineStart(text, start), start))?.[0].length ?? 0;
}

function endOf(node: ParsedNode): number {
  if (isSeq(node) && !node.flow) return endOf(node.items.at(-1) as ParsedNode);
  const last = isMap(node) && !node.flow ? node.items.at(-1) : undefined;
  return last ? endOf(last.value ?? last.key) : node.range[1];
}

function addToFlow(text: string, collection: YAMLMap.Parsed | YAMLSeq.Parsed, entries: string): string {
  const lastPair = isMap(collection) ? collection.items.at(-1) : undefined;
  const last = isMap(collection) ? (lastPair?.value ?? lastPair?.key) : collection.items.at(-1);
  const at = last ? last.range[1] : collection.range[0] + 1;
  return splice(text, at, at, last ? `, ${entries}` : entries);
}

export function addItems(text: string, list: YAMLSeq.Parsed, items: readonly Item[]): string {
  if (list.flow) return addToFlow(text, list, JSON.stringify(items).slice(1, -1));
  return addLinesAfter(text, endOf(list), columnOf(text, list.range[0]), blockItems(items));
}

/** Adds a key, given as its flow-style value and as its block-style lines. */
export function addKey(text: string, map: YAMLMap.Parsed, key: string, flow: string, block: readonly string[]): string {
  if (map.flow) return addToFlow(text, map, `${JSON.stringify(key)}: ${flow}`);
  // Helm's parser lets a later merge key override, so the new key follows any. A block scalar that ends
  // the input is never extended, since a line break added to it would change its value.
  const atTop = !text.endsWith('\n') && endOf(map) === text.length && !map.items.some(({ key }) => isMergeKey(key));
  const after = atTop ? lineStart(text, map.range[0]) : endOf(map);
  return addLinesAfter(text, after, keyColumn(text, map), block);
}
