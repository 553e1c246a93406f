import { leavesOf } from '../../manifests/merge-patch.ts';
import { secretsIn } from '../../manifests/secrets.ts';
import { formatPath, isMapping, type PathStep, type Values } from '../../model/data.ts';
import type { Finding } from '../../model/findings.ts';
import { idOf, type KubeObject } from '../../model/objects.ts';
import { isSecretName } from '../../model/redact.ts';
import { withoutCredentials } from '../../model/text.ts';
import { copyOf } from '../../values/layers.ts';
import { valueAt } from '../../values/paths.ts';
import type { Deployment } from '../prepare/deployment.ts';

/** Keys that name a Secret, or set something about one, and hold none. */
const ONLY_REFERS = /(Name|Names|Namespace|Ref|Secrets|Path|File|Type|Mode|Method)$|^existing/;
/** Shorter text turns up inside a Secret by chance. */
const SHORTEST_PART = 8;

function isSecret(value: unknown, key: string, inSecrets: readonly string[]): boolean {
  if (Array.isArray(value)) return value.some((item) => isSecret(item, key, inSecrets));
  if (isMapping(value)) {
    const nameOf = (child: string): string => (child === 'value' ? String(value.name) : child);
    return Object.entries(value).some(([child, each]) => isSecret(each, nameOf(child), inSecrets));
  }
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const text = String(value);
  const lines = text.split('\n').flatMap((line) => line.trim() || []);
  return (
    (typeof value === 'string' && text !== '' && isSecretName(key) && !ONLY_REFERS.test(key)) ||
    text.includes('PRIVATE KEY-----') ||
    withoutCredentials(text) !== text ||
    lines.some((line) => inSecrets.some((each) => (line.length < SHORTEST_PART ? each === line : each.includes(line))))
  );
}

/** The values that are secret by their name or form, or because the chart puts them into a Secret. A list is one value. */
export function secretPaths({ values, patched }: Deployment): PathStep[][] {
  const inSecrets = patched.objects.flatMap(secretsIn);
  return leavesOf(values.merged)
    .filter(({ path, value }) => isSecret(value, String(path.at(-1)), inSecrets))
    .map(({ path }) => path);
}

export function withoutPaths(values: Values, paths: readonly PathStep[][]): Values {
  const rest = copyOf(values);
  for (const path of paths) delete (valueAt(rest, path.slice(0, -1)) as Values)[String(path.at(-1))];
  return rest;
}

export function secretValueFindings(paths: readonly PathStep[][], hint: string): Finding[] {
  return paths.map(formatPath).map((path) => ({
    rule: 'export-secret',
    severity: 'error',
    path,
    message: `${path} holds a secret, which the export would show to whoever reads it.`,
    hint,
  }));
}

export function secretObjectFindings(objects: readonly KubeObject[], hint: string): Finding[] {
  return objects
    .filter((object) => object.kind === 'Secret' && secretsIn(object).some(Boolean))
    .map(idOf)
    .map((object) => ({
      rule: 'export-secret',
      severity: 'error',
      object,
      message: `The chart renders ${object}, which the export would show to whoever reads it.`,
      hint,
    }));
}
