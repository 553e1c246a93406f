import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { setKey } from '../common/data.ts';
import { LIMITS } from '../common/limits.ts';
import { formatPath } from '../common/paths.ts';
import type { PathStep, Values } from '../model/index.ts';
import { readPlainScalar } from './scalars.ts';
import { parseDocuments, TOO_DEEP, YamlFault } from './syntax.ts';

type YamlNode = ParsedNode | null;

export function scalarValue({ source = '', type, tag }: Scalar): unknown {
  if (tag?.endsWith(':binary')) return Buffer.from(source, 'base64').toString();
  const isTyped = tag ? /^tag:yaml.org,2002:(int|float|bool|null)$/.test(tag) : type === 'PLAIN';
  return isTyped ? readPlainScalar(source) : source;
}

export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.type === 'PLAIN' && key.source === '<<';
}

/** Told of what is read. `at` is the offset of the key; `isCopy` is true inside what an alias stands for. */
export interface BuildObserver {
  key?(key: YamlNode, value: YamlNode, at: number, isCopy: boolean): void;
  value?(node: YamlNode, path: PathStep[], at: number, isCopy: boolean): void;
  duplicate(path: PathStep[], at: number, earlier: number): void;
}

/** Turns parsed YAML into data as Helm does, for values and for manifests alike. */
export class ValueBuilder {
  /** The node that each alias stands for. */
  readonly aliases = new Map<Alias.Parsed, ParsedNode>();
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #observer: BuildObserver;
  #aliasDepth = 0;
  /** How many values aliases have added. */
  expanded = 0;

  constructor(observer: BuildObserver) {
    this.#observer = observer;
  }

  build(written: YamlNode, path: PathStep[], at: number): unknown {
    if (this.#aliasDepth > 0) this.#expand(at);
    if (path.length > LIMITS.nesting) throw new YamlFault(TOO_DEEP, at);
    return this.#follow(written, (node) => {
      this.#observer.value?.(node, path, at, this.#aliasDepth > 0);
      if (isMap(node)) return this.#fill({}, node, path);
      if (isSeq(node)) return node.items.map((item, index) => this.build(item, [...path, index], item.range[0]));
      return isScalar(node) ? scalarValue(node) : null;
    });
  }

  #expand(at: number): void {
    if (++this.expanded > LIMITS.aliasExpansion)
      throw new YamlFault(`its aliases expand to more than ${LIMITS.aliasExpansion} values`, at);
  }

  /** Calls `use` with the node itself or, for an alias, with the node that it stands for. */
  #follow<T>(node: YamlNode, use: (target: YamlNode) => T): T {
    if (!isAlias(node)) {
      if (node?.anchor && this.#aliasDepth === 0) this.#anchors.set(node.anchor, node);
      return use(node);
    }
    const target = this.aliases.get(node) ?? this.#anchors.get(node.source);
    const hint = 'Define the anchor first, or put quotes around a value that starts with *.';
    if (!target) throw new YamlFault('an alias has no anchor before it', node.range[0], hint);
    this.aliases.set(node, target);
    if (++this.#aliasDepth > LIMITS.nesting) throw new YamlFault('an alias contains itself', node.range[0]);
    const result = use(target);
    this.#aliasDepth -= 1;
    return result;
  }

  #fill(mapping: Values, node: YAMLMap.Parsed, path: PathStep[]): Values {
    const seen = new Map<string, number>();
    for (const { key, value } of node.items) {
      const at = key?.range[0] ?? node.range[0];
      if (isMergeKey(key)) {
        this.#merge(mapping, value, path, at);
        continue;
      }
      const name = this.#follow(key, (target) => {
        this.#observer.key?.(target, value, at, this.#aliasDepth > 0);
        return String(isScalar(target) ? scalarValue(target) : null);
      });
      const earlier = seen.get(name);
      if (earlier !== undefined && this.#aliasDepth === 0) this.#observer.duplicate([...path, name], at, earlier);
      seen.set(name, at);
      setKey(mapping, name, this.build(value, [...path, name], at));
    }
    return mapping;
  }

  /** Helm applies `<<` where it stands, so it overrides the keys above it. In a list of them, the first wins. */
  #merge(mapping: Values, written: YamlNode, path: PathStep[], at: number): void {
    this.#expand(at);
    if (isSeq(written) && written.anchor) this.#anchors.set(written.anchor, written);
    for (const part of isSeq(written) ? written.items.toReversed() : [written]) {
      this.#follow(part, (node) => {
        if (isMap(node)) return this.#fill(mapping, node, path);
        throw new YamlFault('<< takes a mapping or a list of mappings', at, 'Check the alias after it.');
      });
    }
  }
}

export interface Tree {
  root: YamlNode;
  value: unknown;
  aliases: ValueBuilder['aliases'];
  /** The paths of keys that are given twice; the last one counts. */
  duplicates: string[];
  expanded: number;
}

/** One document of any YAML, with the position of every node. Throws `YamlFault`. */
export function fullParse(text: string): Tree {
  const root = parseDocuments(text, LIMITS.parsedTokens)[0]?.contents ?? null;
  const duplicates: string[] = [];
  const builder = new ValueBuilder({ duplicate: (path) => duplicates.push(formatPath(path)) });
  const value = builder.build(root, [], 0);
  return { root, value, aliases: builder.aliases, duplicates, expanded: builder.expanded };
}
