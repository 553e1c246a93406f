import { dig, isMapping, mappingsAt } from '../model/data.ts';
import type { KubeObject } from '../model/objects.ts';
import { isSecretName } from '../model/redact.ts';
import { containersOf, podSpecOf } from './workloads.ts';

/** The secret strings of a Secret, encoded and not, or of a workload's environment. */
export function secretsIn(object: KubeObject): string[] {
  if (object.kind !== 'Secret') {
    const variables = containersOf(podSpecOf(object)).flatMap((container) => mappingsAt(container, 'env'));
    return variables.flatMap(({ name, value }) =>
      isSecretName(String(name)) && typeof value === 'string' ? value : [],
    );
  }
  const valuesOf = (field: string): string[] => {
    const mapping = dig(object, field);
    return isMapping(mapping) ? Object.values(mapping).map(String) : [];
  };
  const plain = [...valuesOf('stringData'), ...valuesOf('data').map((each) => Buffer.from(each, 'base64').toString())];
  return [...valuesOf('data'), ...plain.flatMap((text) => text.split('\n').map((line) => line.trim()))];
}
