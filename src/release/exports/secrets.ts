import type { RenderedRelease } from '../../checks/context.ts';
import { isMapping } from '../../common/data.ts';
import { formatPath, valueAt } from '../../common/paths.ts';
import { isSecret } from '../../common/secrets.ts';
import { leavesOf } from '../../manifests/merge-patch.ts';
import { idOf } from '../../manifests/objects.ts';
import { secretsIn } from '../../manifests/pod-spec.ts';
import type { KubeObject, PathStep, Problem, Values } from '../../model/index.ts';
import { copyOf } from '../../values/layers.ts';

/** Shorter text turns up inside a Secret by chance. */
const SHORTEST_PART = 8;

function holdsSecret(value: unknown, key: string, inSecrets: readonly string[]): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsSecret(item, key, inSecrets));
  if (isMapping(value)) {
    const nameOf = (child: string): string => (child === 'value' ? String(value.name) : child);
    return Object.entries(value).some(([child, each]) => holdsSecret(each, nameOf(child), inSecrets));
  }
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const lines = String(value)
    .split('\n')
    .flatMap((line) => line.trim() || []);
  const isInSecret = (line: string): boolean =>
    inSecrets.some((each) => (line.length < SHORTEST_PART ? each === line : each.includes(line)));
  return isSecret(key, value) || lines.some(isInSecret);
}

/** The values that are secret by their name or form, or because the chart puts them into a Secret. A list is one value. */
export function secretPaths({ values, objects }: RenderedRelease): PathStep[][] {
  const inSecrets = objects.flatMap(secretsIn);
  return leavesOf(values.merged)
    .filter(({ path, value }) => holdsSecret(value, String(path.at(-1)), inSecrets))
    .map(({ path }) => path);
}

export function withoutPaths(values: Values, paths: readonly PathStep[][]): Values {
  const rest = copyOf(values);
  for (const path of paths) delete (valueAt(rest, path.slice(0, -1)) as Values)[String(path.at(-1))];
  return rest;
}

export function secretValueFindings(paths: readonly PathStep[][], hint: string): Problem[] {
  return paths.map(formatPath).map((path) => ({
    rule: 'export-secret',
    path,
    message: `${path} holds a secret, which the export would show to whoever reads it.`,
    hint,
  }));
}

export function secretObjectFindings(
  objects: readonly KubeObject[],
  hint: string,
  source = 'The chart renders',
): Problem[] {
  return objects
    .filter((object) => object.kind === 'Secret' && secretsIn(object).some(Boolean))
    .map(idOf)
    .map((object) => ({
      rule: 'export-secret',
      object,
      message: `${source} ${object}, which the export would show to whoever reads it.`,
      hint,
    }));
}
