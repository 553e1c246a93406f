import type { ReleaseName } from '../../model/helm.ts';
import type { KubeObject, ObjectMeta } from '../../model/objects.ts';

const NAME = 'meta.helm.sh/release-name';
const NAMESPACE = 'meta.helm.sh/release-namespace';
export const KEEP_POLICY = { 'helm.sh/resource-policy': 'keep' };

export function releaseOwning({ metadata: { annotations = {} } }: KubeObject): ReleaseName | undefined {
  const [release, namespace] = [annotations[NAME], annotations[NAMESPACE]];
  return release && namespace ? { release, namespace } : undefined;
}

export function isSameRelease(a: ReleaseName | undefined, b: ReleaseName): boolean {
  return a?.release === b.release && a.namespace === b.namespace;
}

export function describeRelease({ release, namespace }: ReleaseName): string {
  return `release ${release} in namespace ${namespace}`;
}

/** The marks by which Helm knows an object as a release's own. */
export function ownershipMarks({
  release,
  namespace,
}: ReleaseName): Required<Pick<ObjectMeta, 'labels' | 'annotations'>> {
  return {
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { [NAME]: release, [NAMESPACE]: namespace },
  };
}

export function withOwnership(object: KubeObject, name: ReleaseName): KubeObject {
  const { labels, annotations } = ownershipMarks(name);
  const { metadata } = object;
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
  };
}

export function isKept({ metadata }: KubeObject): boolean {
  return metadata.annotations?.['helm.sh/resource-policy'] === 'keep';
}

/** The controller that would undo a change to this object, judging by the marks that it leaves. */
export function controllerOf({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const flux = (kind: string, prefix: string): string | undefined =>
    labels[`${prefix}/name`] && `Flux (${kind} ${labels[`${prefix}/namespace`]}/${labels[`${prefix}/name`]})`;
  const application =
    annotations['argocd.argoproj.io/tracking-id']?.split(':')[0] ?? labels['argocd.argoproj.io/instance'];
  const addon = annotations['objectset.rio.cattle.io/owner-name'];
  return (
    flux('HelmRelease', 'helm.toolkit.fluxcd.io') ??
    flux('Kustomization', 'kustomize.toolkit.fluxcd.io') ??
    (application && `Argo CD (Application ${application})`) ??
    (addon && `k3s or RKE2 (Addon ${addon})`)
  );
}
