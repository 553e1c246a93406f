import { containerNamed } from '../../manifests/workloads.ts';
import type { KubeObject } from '../../model/objects.ts';
import { tagOf } from '../../profiles/rules/image.ts';
import { isOperator } from './recognition.ts';
import { OPERATOR_VERSIONS } from './versions.ts';

export function operatorImage(objects: readonly KubeObject[]): string | undefined {
  const operator = objects.find(isOperator);
  return containerNamed(operator, 'tigera-operator')?.image;
}

/** The Calico version that the operator among these objects installs, where that is certain. */
export function installedVersion(objects: readonly KubeObject[]): string | undefined {
  const tag = tagOf(operatorImage(objects));
  return [...OPERATOR_VERSIONS].find(([, operator]) => operator === tag)?.[0];
}
