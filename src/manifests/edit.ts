import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isSeq, type ParsedNode, type YAMLMap } from 'yaml';
import { groupBy } from '../common/collections.ts';
import { dig, setKey } from '../common/data.ts';
import type { PathStep, Values } from '../model/index.ts';
import { fullParse, type Tree } from '../values/build.ts';
import { YamlFault } from '../values/syntax.ts';
import { quickParse, type Span } from './quick-parse.ts';
import {
  addItems,
  addKey,
  addLinesAfter,
  blockItems,
  blockScalar,
  type Item,
  keyColumn,
  type Simple,
  splice,
} from './splice.ts';
import { unshare } from './unshare.ts';

/** A change to one key of the mapping at `path`. */
export type Edit = { path: PathStep[]; key: string } & ({ set: Simple } | { append: Item[] });

function replaceValue(text: string, { range: [start, end] }: ParsedNode, replacement: string): string {
  if (start < end) return splice(text, start, end, replacement);
  // An empty value may be followed by a comment, so the new one goes right after the colon.
  const afterColon = text.slice(0, start).trimEnd().length;
  return splice(text, afterColon, afterColon, ` ${replacement}`);
}

/** Turns `key:`, `key: null` or `key: []` into a block list. */
function fillEmptyList(text: string, parent: YAMLMap.Parsed, { range }: ParsedNode, items: readonly Item[]): string {
  const start =
    range[0] - (/ *$/.exec(text.slice(text.lastIndexOf('\n', range[0] - 1) + 1, range[0]))?.[0].length ?? 0);
  const emptied = range[0] < range[1] ? splice(text, start, range[1], '') : text;
  return addLinesAfter(emptied, start, keyColumn(text, parent), blockItems(items));
}

function applyAt(text: string, edit: Edit, [parent, node]: (ParsedNode | undefined)[]): string {
  if (!isMap(parent)) return text;
  if ('set' in edit) {
    const [flow, block] = [JSON.stringify(edit.set), blockScalar(edit.set)];
    if (node) return replaceValue(text, node, parent.flow ? flow : block);
    return addKey(text, parent, edit.key, flow, [`${edit.key}: ${block}`]);
  }
  const flow = JSON.stringify(edit.append);
  if (!node) return addKey(text, parent, edit.key, flow, [`${edit.key}:`, ...blockItems(edit.append)]);
  if (isSeq(node) && (node.items.length > 0 || parent.flow)) return addItems(text, node, edit.append);
  return parent.flow ? replaceValue(text, node, flow) : fillEmptyList(text, parent, node, edit.append);
}

function applyToText(original: string, edit: Edit): string {
  const { text, nodes } = unshare(original, [...edit.path, edit.key]);
  return applyAt(text, edit, nodes.slice(-2));
}

function nodeAt(root: ParsedNode | null, path: readonly PathStep[]): ParsedNode | undefined {
  return (isCollection(root) ? root.getIn(path, true) : undefined) as ParsedNode | undefined;
}

/** Where nothing is shared, one parse serves an edit of every object in a List, from the last to the first. */
function editedInRounds(text: string, first: Tree, edits: readonly Edit[]): string {
  const lists = [...groupBy(edits, ({ path }) => path.join()).values()].reverse();
  let edited = text;
  for (let round = 0; lists.some((list) => list[round]); round++) {
    const { root } = round === 0 ? first : fullParse(edited);
    for (const edit of lists.flatMap((list) => list[round] ?? []))
      edited = applyAt(edited, edit, [nodeAt(root, edit.path), nodeAt(root, [...edit.path, edit.key])]);
  }
  return edited;
}

export function applyToValue(root: unknown, edit: Edit): void {
  const parent = dig(root, ...edit.path) as Values;
  const earlier = (dig(parent, edit.key) ?? []) as unknown[];
  setKey(parent, edit.key, 'set' in edit ? edit.set : [...earlier, ...edit.append]);
}

/** Edits of plain block style that only add lines or change a word, all in one pass. Undefined for any other. */
function editedByLines(
  text: string,
  root: unknown,
  spans: Map<unknown, Span>,
  edits: readonly Edit[],
): string | undefined {
  if (!text.endsWith('\n') || text.includes('\r')) return undefined;
  const splices: (Span & { text: string })[] = [];
  for (const edit of edits) {
    const parent = dig(root, ...edit.path);
    const old = dig(parent, edit.key);
    const span = spans.get(old === undefined || 'set' in edit ? parent : old);
    if (!span) return undefined;
    const margin = ' '.repeat(span.indent);
    const lines =
      'set' in edit
        ? [`${edit.key}: ${blockScalar(edit.set)}`]
        : [...(old ? [] : [`${edit.key}:`]), ...blockItems(edit.append)];
    const added = lines.map((line) => `${margin}${line}\n`).join('');
    const oldLine = 'set' in edit && old !== undefined ? `\n${margin}${edit.key}: ${old}\n` : '';
    const start = oldLine ? text.indexOf(oldLine, span.start - 1) + 1 : span.end;
    if (start === 0 || start > span.end) return undefined;
    splices.push({
      indent: span.indent + Number(Array.isArray(old)),
      start,
      end: start + Math.max(0, oldLine.length - 1),
      text: added,
    });
  }
  splices.sort((a, b) => a.start - b.start || a.end - b.end || b.indent - a.indent);
  const pieces = splices.map((each, index) => text.slice(splices[index - 1]?.end ?? 0, each.start) + each.text);
  return pieces.join('') + text.slice(splices.at(-1)?.end);
}

function parsed(text: string): unknown {
  return (quickParse(text) ?? fullParse(text)).value;
}

/**
 * Edits one document's text in place. The result is parsed again and must mean exactly the old document with
 * these edits; if it does not, the answer is undefined and never a wrong manifest.
 */
export function editDocument(text: string, edits: readonly Edit[]): string | undefined {
  const spans = new Map<unknown, Span>();
  const quick = quickParse(text, spans);
  const full = quick ? undefined : fullParse(text);
  const expected = (quick ?? full)?.value;
  const byLines = quick && editedByLines(text, expected, spans, edits);
  for (const edit of edits) applyToValue(expected, edit);
  try {
    const tree = byLines === undefined ? (full ?? fullParse(text)) : undefined;
    const isUnshared = tree?.aliases.size === 0 && tree.duplicates.length === 0 && !text.includes('<<');
    const edited = byLines ?? (isUnshared ? editedInRounds(text, tree, edits) : edits.reduce(applyToText, text));
    return isDeepStrictEqual(parsed(edited), expected) ? edited : undefined;
  } catch (error) {
    if (error instanceof YamlFault) return undefined;
    throw error;
  }
}
