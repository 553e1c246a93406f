import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { distinctBy } from '../common/collections.ts';
import { dig } from '../common/data.ts';
import type { PathStep } from '../model/index.ts';
import { fullParse, isMergeKey, scalarValue, type Tree } from '../values/build.ts';
import { addKey, keyColumn, splice } from './splice.ts';

type ParsedPair = Pair<ParsedNode, ParsedNode | null>;

/** The last of a repeated key is the one that counts. */
function pairNamed(map: YAMLMap.Parsed, key: PathStep): ParsedPair | undefined {
  return map.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
}

/** The pairs that count, with merge keys resolved: of two with one key, the later. */
function effectivePairs(node: ParsedNode | null | undefined, tree: Tree): ParsedPair[] {
  if (isAlias(node)) return effectivePairs(tree.aliases.get(node), tree);
  if (isSeq(node)) return node.items.toReversed().flatMap((item) => effectivePairs(item, tree));
  const pairs = isMap(node)
    ? node.items.flatMap((pair) => (isMergeKey(pair.key) ? effectivePairs(pair.value, tree) : pair))
    : [];
  return distinctBy(pairs, ({ key }) => flowCopy(key, tree));
}

/** A copy of a node on one line and without anchors, in which numbers keep their spelling. */
function flowCopy(node: ParsedNode | null | undefined, tree: Tree): string {
  if (!node) return 'null';
  if (isAlias(node)) return flowCopy(tree.aliases.get(node), tree);
  if (isSeq(node)) return `[${node.items.map((item) => flowCopy(item, tree)).join(', ')}]`;
  if (isMap(node)) {
    const pairs = effectivePairs(node, tree).map(
      ({ key, value }) => `${flowCopy(key, tree)}: ${flowCopy(value, tree)}`,
    );
    return `{${pairs.join(', ')}}`;
  }
  const value = scalarValue(node);
  return typeof value === 'string' || value === null ? JSON.stringify(value) : String(node.value);
}

function expandAliases(text: string, tree: Tree, chosen: (alias: ParsedNode, target: ParsedNode) => boolean): string {
  return [...tree.aliases]
    .filter(([alias, target]) => chosen(alias, target))
    .sort(([a], [b]) => b.range[0] - a.range[0])
    .reduce((edited, [alias]) => splice(edited, alias.range[0], alias.range[1], flowCopy(alias, tree)), text);
}

/** Helm lets a merge key override the keys above it and other readers do not, so such a mapping is written out. */
function withoutMerges(text: string, map: YAMLMap.Parsed, tree: Tree): string {
  const [start, end] = [
    map.flow ? map.range[0] : text.lastIndexOf('\n', map.range[0]) + 1 + keyColumn(text, map),
    map.range[1],
  ];
  const isInside = ({ range }: ParsedNode): boolean => range[0] >= start && range[0] < end;
  const expanded = expandAliases(text, tree, (alias, target) => isInside(target) && !isInside(alias));
  if (expanded !== text) return expanded;
  return splice(text, start, start + text.slice(start, end).trimEnd().length, flowCopy(map, tree));
}

/** The text with the first sharing on the path undone, or the node at the path's end when nothing on it is shared. */
function walk(text: string, path: readonly PathStep[]): string | (ParsedNode | undefined)[] {
  const tree = fullParse(text);
  const nodes: (ParsedNode | undefined)[] = [];
  let node = tree.root ?? undefined;
  for (let depth = 0; ; depth++) {
    const expanded = expandAliases(text, tree, (alias, target) => alias === node || target === node);
    if (expanded !== text) return expanded;
    nodes.push(node);
    const step = path[depth];
    if (step === undefined) return nodes;
    const pair = isMap(node) ? pairNamed(node, step) : undefined;
    if (isMap(node) && pair && !effectivePairs(node, tree).includes(pair)) return withoutMerges(text, node, tree);
    const inherited = dig(tree.value, ...path.slice(0, depth + 1));
    if (isMap(node) && !pair && inherited !== undefined) {
      const copy = JSON.stringify(inherited);
      return addKey(text, node, String(step), copy, [`${step}: ${copy}`]);
    }
    node = (isSeq(node) ? node.items[Number(step)] : pair?.value) ?? undefined;
  }
}

/**
 * Makes the value at a path safe to edit: where it is an alias, is aliased elsewhere or comes through a merge key,
 * the sharing is replaced by a copy. Returns the nodes from the root down.
 */
export function unshare(text: string, path: readonly PathStep[]): { text: string; nodes: (ParsedNode | undefined)[] } {
  let current = text;
  // Each level is shared in at most four ways.
  for (let round = 0; round <= 4 * (path.length + 1); round++) {
    const result = walk(current, path);
    if (typeof result !== 'string') return { text: current, nodes: result };
    current = result;
  }
  return { text: current, nodes: [] };
}
