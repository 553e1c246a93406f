import type { KubeObject, ObjectMeta, ReleaseName } from '../model/index.ts';

export const RELEASE_ANNOTATION = 'meta.helm.sh/release-name';
const NAMESPACE = 'meta.helm.sh/release-namespace';
export const KEEP_POLICY = { 'helm.sh/resource-policy': 'keep' };

export function releaseOwning({ metadata: { annotations = {} } }: KubeObject): ReleaseName | undefined {
  const [release, namespace] = [annotations[RELEASE_ANNOTATION], annotations[NAMESPACE]];
  return release && namespace ? { release, namespace } : undefined;
}

/** The marks by which Helm knows an object as a release's own. */
export function ownershipMarks({
  release,
  namespace,
}: ReleaseName): Required<Pick<ObjectMeta, 'labels' | 'annotations'>> {
  return {
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { [RELEASE_ANNOTATION]: release, [NAMESPACE]: namespace },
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

export function isSameRelease(a: ReleaseName | undefined, b: ReleaseName): boolean {
  return a?.release === b.release && a.namespace === b.namespace;
}

export function describeRelease({ release, namespace }: ReleaseName): string {
  return `release ${release} in namespace ${namespace}`;
}
