import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { formatPath, isMapping, type PathStep, setKey, type Values } from '../model/data.ts';
import { badInput } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import { LIMITS } from '../model/limits.ts';
import { readPlainScalar } from '../model/yaml-scalars.ts';
import { mergeInto, type ValuesLayer } from './layers.ts';
import { kindOf } from './secrets.ts';
import type { Entry, Source } from './source.ts';
import { sourceOf } from './source.ts';
import { NO_BREAK_SPACE, parseDocuments, syntaxError, tooLarge } from './syntax.ts';

type Node = ParsedNode | null;
const TAG = 'tag:yaml.org,2002:';

function scalarValue({ source = '', type, tag }: Scalar): unknown {
  if (tag === `${TAG}binary`) return Buffer.from(source, 'base64').toString();
  const isTyped = tag ? ['int', 'float', 'bool', 'null'].some((name) => tag === TAG + name) : type === 'PLAIN';
  return isTyped ? readPlainScalar(source) : source;
}

/** Turns parsed YAML into values as Helm does, and notes where each one stands. */
class Reader {
  readonly findings: Finding[] = [];
  readonly #source: Source;
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #targets = new Map<ParsedNode, ParsedNode>();
  readonly #homes = new Map<ParsedNode, Entry>();
  #aliasDepth = 0;
  #expanded = 0;

  constructor(source: Source) {
    this.#source = source;
  }

  /** Calls `use` with the node itself or, for an alias, with the node that it stands for. */
  #follow<T>(node: Node, use: (target: Node) => T): T {
    if (!isAlias(node)) {
      if (node?.anchor && this.#aliasDepth === 0) this.#anchors.set(node.anchor, node);
      return use(node);
    }
    const target = this.#targets.get(node) ?? this.#anchors.get(node.source);
    if (!target) {
      const hint = 'Define the anchor first, or put quotes around a value that starts with *.';
      throw syntaxError(this.#source, node.range[0], 'an alias has no anchor before it', hint);
    }
    this.#targets.set(node, target);
    const home = this.#homes.get(target);
    if (home) home.aliased = true;
    if (++this.#aliasDepth > LIMITS.nesting) throw tooLarge(this.#source, node.range[0], 'an alias contains itself');
    const result = use(target);
    this.#aliasDepth -= 1;
    return result;
  }

  value(written: Node, path: PathStep[], key: number): unknown {
    if (this.#aliasDepth > 0 && ++this.#expanded > LIMITS.aliasExpansion) {
      throw tooLarge(this.#source, key, `its aliases expand to more than ${LIMITS.aliasExpansion} values`);
    }
    if (path.length > LIMITS.nesting) throw tooLarge(this.#source, key, 'its aliases nest without end');
    const entry: Entry = { path, key };
    this.#source.entries.push(entry);
    if (written?.anchor && this.#aliasDepth === 0) this.#homes.set(written, entry);
    return this.#follow(written, (node) => {
      if (isMap(node)) return this.#fill({}, node as YAMLMap.Parsed, path);
      if (isSeq(node)) return node.items.map((item, index) => this.#item(item as Node, [...path, index], key));
      if (!isScalar(node)) return null;
      this.#checkSpaces(node);
      entry.scalar = [node.range[0], node.range[1]];
      const value = scalarValue(node);
      if (typeof value !== 'number' || Number.isFinite(value)) return value;
      throw syntaxError(this.#source, node.range[0], 'Helm cannot hold infinity or NaN', 'Put quotes around it.');
    });
  }

  #item(node: Node, path: PathStep[], listKey: number): unknown {
    return this.value(node, path, node?.range[0] ?? listKey);
  }

  #name(key: Node, at: number): string {
    const name = this.#follow(key, (node) => (isScalar(node) ? scalarValue(node) : null));
    if (name !== null) return String(name);
    const hint = 'Helm does not expand {{ }} in values. Put quotes around such a value, or around a key named null.';
    throw syntaxError(this.#source, at, 'a key is empty, or is not text', hint);
  }

  #fill(mapping: Values, node: YAMLMap.Parsed, path: PathStep[]): Values {
    const seen = new Map<string, number>();
    for (const { key, value } of node.items) {
      const at = key?.range[0] ?? node.range[0];
      if (isScalar(key) && key.source === '<<' && key.type === 'PLAIN') {
        this.#merge(mapping, value, path, at);
        continue;
      }
      if (isScalar(key)) this.#checkSpaces(key);
      const name = this.#name(key, at);
      if (value === null && /\w[:=]/.test(name)) {
        throw syntaxError(this.#source, at, 'a colon has no space after it', 'Write `key: value`.');
      }
      const earlier = seen.get(name);
      if (earlier !== undefined && this.#aliasDepth === 0) this.#duplicate([...path, name], at, earlier);
      seen.set(name, at);
      setKey(mapping, name, this.value(value, [...path, name], at));
    }
    return mapping;
  }

  /** Helm applies `<<` where it stands, so it overrides the keys above it. In a list of them, the first wins. */
  #merge(mapping: Values, written: Node, path: PathStep[], at: number): void {
    if (++this.#expanded > LIMITS.aliasExpansion) throw tooLarge(this.#source, at, 'its merge keys expand too far');
    for (const part of isSeq(written) ? written.items.toReversed() : [written]) {
      this.#follow(part as Node, (node) => {
        if (isMap(node)) return this.#fill(mapping, node as YAMLMap.Parsed, path);
        throw syntaxError(this.#source, at, '<< takes a mapping or a list of mappings', 'Check the alias after it.');
      });
    }
  }

  /** Helm takes a no-break space for a letter, so it silently reads another structure than the eye does. */
  #checkSpaces({ type, source = '', range }: Scalar): void {
    if (type !== 'PLAIN' || !/^(-|[\w./-]+:)?\u00a0/.test(source) || this.#aliasDepth > 0) return;
    const message = 'A no-break space stands where YAML needs an ordinary one, and Helm reads it as part of the text.';
    this.findings.push({
      rule: 'no-break-space',
      severity: 'error',
      message,
      hint: NO_BREAK_SPACE,
      ...this.#source.position(range?.[0] ?? 0),
    });
  }

  #duplicate(path: PathStep[], at: number, earlier: number): void {
    const place = this.#source.position(at);
    const line = this.#source.text.slice(at - place.column + 1, at + 200);
    this.findings.push({
      rule: 'duplicate-key',
      severity: 'error',
      message: `${formatPath(path)} is given twice, and Helm drops the one on line ${this.#source.position(earlier).line}.`,
      hint: 'Join the two into one.',
      path: formatPath(path),
      ...place,
      // The key alone, since nothing has judged yet whether its value is a secret.
      sourceLine: /^[ -]*[\w./-]+:/.exec(line)?.[0],
    });
  }
}

/** One values file, in YAML or JSON. Text that Helm could not read is bad input; lesser faults are `findings`. */
export function readValues(file: string, text: string): ValuesLayer {
  const source = sourceOf(file, text);
  const reader = new Reader(source);
  let values: Values = {};
  for (const [index, { contents }] of parseDocuments(source).entries()) {
    const at = contents?.range[0] ?? 0;
    const content = reader.value(contents, [], at);
    if (content === null) continue;
    if (!isMapping(content)) {
      const message = `${file} holds ${kindOf(content)}, but values are a mapping of keys.`;
      const hint = 'Write lines such as `key: value`, with a space after the colon.';
      throw badInput({ rule: 'yaml-syntax', message, hint, ...source.position(at) });
    }
    values = index === 0 ? content : mergeInto(values, content);
    if (index === 0 || reader.findings.some(({ rule }) => rule === 'several-documents')) continue;
    reader.findings.push({
      rule: 'several-documents',
      severity: 'error',
      message: 'A further YAML document starts here: Helm 3 ignores it, and Helm 4 merges it.',
      hint: 'Join the documents, or give each as a file of its own with -f.',
      ...source.position(at),
    });
  }
  return { origin: file, values, source, findings: reader.findings };
}
