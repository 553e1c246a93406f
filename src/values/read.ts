import { type Document, isScalar, type Scalar } from 'yaml';
import { isMapping } from '../common/data.ts';
import { badInput } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { formatPath } from '../common/paths.ts';
import { kindOf } from '../common/secrets.ts';
import type { Problem, RuleName, Values } from '../model/index.ts';
import { type BuildObserver, scalarValue, ValueBuilder } from './build.ts';
import { mergeInto, type ValuesLayer } from './layers.ts';
import { type Source, sourceOf } from './source.ts';
import { NO_BREAK_SPACE, parseDocuments, YamlFault } from './syntax.ts';

/** Runs work on a file's documents. Text that Helm could not read is bad input, under `rule`. */
export function withDocuments<T>(
  source: Source,
  work: (documents: Document.Parsed[]) => T,
  rule: RuleName = 'yaml-syntax',
): T {
  try {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: YAML forbids these
    const control = source.text.search(/[\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u0084\u0086-\u009f]/);
    if (control >= 0) throw new YamlFault('it holds a control character', control, 'Remove it.');
    return work(parseDocuments(source.text, LIMITS.valuesTokens));
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    const { message, offset, hint } = error;
    const position = source.position(offset);
    if (hint) throw badInput({ rule, message: `${source.file} is not valid YAML: ${message}.`, hint, ...position });
    const tooLarge = 'No real values file comes near this limit: check that it is the right file.';
    throw badInput({
      rule: 'input-limit',
      message: `${source.file} is refused: ${message}.`,
      hint: tooLarge,
      ...position,
    });
  }
}

/** Notes where each value stands, and what Helm would read otherwise than the eye does. */
function observerOf(source: Source, findings: Problem[]): BuildObserver {
  const checkSpaces = ({ type, source: text = '', range }: Scalar, isCopy: boolean): void => {
    if (type !== 'PLAIN' || isCopy || !/^(-|[\w./-]+:)?\u00a0/.test(text)) return;
    const message = 'A no-break space stands where YAML needs an ordinary one, and Helm reads it as part of the text.';
    findings.push({ rule: 'no-break-space', message, hint: NO_BREAK_SPACE, ...source.position(range?.[0] ?? 0) });
  };
  return {
    key(key, value, at, isCopy) {
      const hint = 'Helm does not expand {{ }} in values. Put quotes around such a value, or around a key named null.';
      if (!isScalar(key) || scalarValue(key) === null) throw new YamlFault('a key is empty, or is not text', at, hint);
      checkSpaces(key, isCopy);
      if (value === null && /\w[:=]/.test(key.source))
        throw new YamlFault('a colon has no space after it', at, 'Write `key: value`.');
    },
    value(node, path, at, isCopy) {
      if (node?.anchor && !isCopy) source.anchors.set(node, path);
      source.entries.push({ path, key: at, scalar: isScalar(node) ? [node.range[0], node.range[1]] : undefined });
      if (!isScalar(node)) return;
      checkSpaces(node, isCopy);
      if (!/^[-+]?\.(inf|nan)$/i.test(node.source) || typeof scalarValue(node) !== 'number') return;
      throw new YamlFault('Helm cannot hold infinity or NaN', node.range[0], 'Put quotes around it.');
    },
    duplicate(path, at, earlier) {
      const position = source.position(at);
      const keyLine = source.text.slice(source.text.lastIndexOf('\n', at) + 1, at + 200);
      findings.push({
        rule: 'duplicate-key',
        message: `${formatPath(path)} is given twice, and Helm drops the one on line ${source.position(earlier).line}.`,
        hint: 'Join the two into one.',
        path: formatPath(path),
        ...position,
        // The key alone, since nothing has judged yet whether its value is a secret.
        sourceLine: /^[ -]*[\w./-]+:/.exec(keyLine)?.[0],
      });
    },
  };
}

/** One document that need not be a mapping. */
export function readDocument(source: Source): { content: unknown; findings: Problem[] } {
  const findings: Problem[] = [];
  const builder = new ValueBuilder(observerOf(source, findings));
  const content = withDocuments(source, ([first]) =>
    builder.build(first?.contents ?? null, [], first?.contents?.range[0] ?? 0),
  );
  return { content, findings };
}

export function readValues(file: string, text: string): ValuesLayer {
  return valuesIn(sourceOf(file, text));
}

/** One values file, in YAML or JSON. Faults that Helm would pass over are its `findings`. */
export function valuesIn(source: Source): ValuesLayer {
  const { file } = source;
  const findings: Problem[] = [];
  const builder = new ValueBuilder(observerOf(source, findings));
  let values: Values = {};
  withDocuments(source, (documents) => {
    for (const [index, { contents }] of documents.entries()) {
      const at = contents?.range[0] ?? 0;
      const content = builder.build(contents, [], at);
      if (content === null) continue;
      if (!isMapping(content)) {
        const message = `${file} holds ${kindOf(content)}, but values are a mapping of keys.`;
        const hint = 'Write lines such as `key: value`, with a space after the colon.';
        throw badInput({ rule: 'yaml-syntax', message, hint, ...source.position(at) });
      }
      values = index === 0 ? content : mergeInto(values, content);
      if (index === 0 || findings.some(({ rule }) => rule === 'several-documents')) continue;
      const message = 'A further YAML document starts here: Helm 3 ignores it, and Helm 4 merges it.';
      const hint = 'Join the documents, or give each as a file of its own with -f.';
      findings.push({ rule: 'several-documents', message, hint, ...source.position(at) });
    }
  });
  const anchorKeys = [...builder.aliases.values()].map((node) => source.anchors.get(node)?.[0]);
  return { origin: file, values, source, findings, anchorKeys: new Set(anchorKeys) };
}
