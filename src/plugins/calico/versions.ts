import { tagOf } from '../../checks/network/image.ts';
import { atLeast, compareVersions, parseVersion } from '../../common/versions.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { ReleaseLine } from '../../model/configuration.ts';
import type { KubeObject } from '../../model/objects.ts';
import { isOperator } from './recognition.ts';

/** For each minor: its operator's minor, and that operator's patch in each of the chart's patches, from .0 on. */
const MINORS = [
  { minor: 'v3.29', operator: 'v1.36', patches: [0, 2, 5, 7, 9, 12, 14, 16], kubernetes: { min: '1.29', max: '1.32' } },
  { minor: 'v3.30', operator: 'v1.38', patches: [0, 1, 3, 6, 7, 9, 11, 13], kubernetes: { min: '1.31', max: '1.35' } },
  { minor: 'v3.31', operator: 'v1.40', patches: [0, 1, 2, 3, 7, 8, 13, 15], kubernetes: { min: '1.32', max: '1.35' } },
  { minor: 'v3.32', operator: 'v1.42', patches: [0, 3], kubernetes: { min: '1.34', max: '1.36' } },
];

/** The operator's image tag in each chart version, oldest first. */
export const OPERATOR_VERSIONS = new Map<string, string>(
  MINORS.flatMap(({ minor, operator, patches }) =>
    patches.map((patch, index) => [`${minor}.${index}`, `${operator}.${patch}`] as const),
  ),
);

export const lines: ReleaseLine[] = MINORS.map(({ minor, patches, kubernetes }) => ({
  minor,
  versions: patches.map((_, index) => `${minor}.${index}`),
  kubernetes,
}));

/** The Calico version that an operator's tag installs: for an unknown patch or minor, the nearest guess. */
export function versionOfOperator(tag: string | undefined): string | undefined {
  const [major, minor = 0] =
    parseVersion(tag ?? '')
      ?.minor.split('.')
      .map(Number) ?? [];
  if (!tag || major !== 1) return undefined;
  const sameMinor = [...OPERATOR_VERSIONS].filter(([, operator]) => operator.startsWith(`v1.${minor}.`));
  // Since Calico v3.27, each minor has taken the next even minor of the operator.
  return (
    sameMinor.findLast(([, operator]) => compareVersions(operator, tag) <= 0)?.[0] ??
    `v3.${Math.floor(minor / 2) + 11}.0`
  );
}

/** Whether a version has a change that reached each minor at its own patch. Minors after the last one named have it. */
export function hasChange(version: string, ...firsts: string[]): boolean {
  const first = firsts.find((each) => parseVersion(each)?.minor === parseVersion(version)?.minor) ?? firsts.at(-1);
  return first !== undefined && compareVersions(version, first) >= 0;
}

/** An unknown version is taken to be recent. */
export function since(version: string | undefined, first: string): boolean {
  return version === undefined || atLeast(version, first);
}

export function operatorImage(objects: readonly KubeObject[]): string | undefined {
  const operator = objects.find(isOperator);
  return containerNamed(operator, 'tigera-operator')?.image;
}

/** The Calico version that the operator among these objects installs, where that is certain. */
export function installedVersion(objects: readonly KubeObject[]): string | undefined {
  const tag = tagOf(operatorImage(objects));
  return [...OPERATOR_VERSIONS].find(([, operator]) => operator === tag)?.[0];
}
