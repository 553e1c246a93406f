import { dig, mappingsAt, textAt } from '../model/data.ts';
import type { KubeObject } from '../model/objects.ts';
import { groupOf } from '../model/objects.ts';

export function isCrd({ kind }: KubeObject): boolean {
  return kind === 'CustomResourceDefinition';
}

export function defines(crd: KubeObject, object: KubeObject): boolean {
  return textAt(crd, 'spec', 'group') === groupOf(object) && textAt(crd, 'spec', 'names', 'kind') === object.kind;
}

/** It only lets Helm create a custom resource until the operator brings the real CRD. */
export function isPlaceholder(crd: KubeObject): boolean {
  const schemaless = mappingsAt(crd, 'spec', 'versions').every(
    (each) => !dig(each, 'schema', 'openAPIV3Schema', 'properties'),
  );
  return crd.metadata.annotations?.['cnistrap/placeholder'] === 'true' && schemaless;
}
