import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { dig, type PathStep } from '../model/data.ts';
import { fullParse, isMergeKey, scalarValue, type Tree } from './full-parse.ts';
import { addKey, splice } from './splice.ts';

type ParsedPair = Pair<ParsedNode, ParsedNode | null>;

/** The last of a repeated key is the one that counts. */
function pairNamed(map: YAMLMap.Parsed, key: PathStep): ParsedPair | undefined {
  return map.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
}

/** A copy of a node on one line and without anchors, in which numbers keep their spelling. */
function flowCopy(node: ParsedNode | null | undefined, tree: Tree): string {
  if (!node) return 'null';
  if (isAlias(node)) return flowCopy(tree.aliases.get(node), tree);
  if (isSeq(node)) return `[${node.items.map((item) => flowCopy(item, tree)).join(', ')}]`;
  if (isMap(node)) {
    const copyKey = (key: ParsedNode): string => (isMergeKey(key) ? '<<' : flowCopy(key, tree));
    return `{${node.items.map(({ key, value }) => `${copyKey(key)}: ${flowCopy(value, tree)}`).join(', ')}}`;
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
  // Each level is shared in at most three ways.
  for (let round = 0; round <= 3 * (path.length + 1); round++) {
    const result = walk(current, path);
    if (typeof result !== 'string') return { text: current, nodes: result };
    current = result;
  }
  return { text: current, nodes: [] };
}
