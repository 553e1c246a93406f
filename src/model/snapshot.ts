import type { KubeObject } from './objects.ts';
import type { Node } from './pods.ts';

export const SNAPSHOT_FORMAT_VERSION = 1;

/** Wherever it is, it tells pods the API server's own address. */
export const ENDPOINT_CONFIG_MAP = 'kubernetes-services-endpoint';

/** The objects that checks read, each cut down to the fields that they use. None holds a secret. */
export interface SnapshotParts {
  nodes: Node[];
  namespaces: KubeObject[];
  daemonSets: KubeObject[];
  /** Those that hold a host port or belong to the control plane; a DaemonSet stands for its own. */
  pods: KubeObject[];
  /** Those in which an installer describes the cluster. */
  configMaps: KubeObject[];
  /** `kubernetes`, cluster DNS, and those behind webhooks. */
  services: KubeObject[];
  endpointSlices: KubeObject[];
  serviceCidrs: KubeObject[];
  validatingWebhooks: KubeObject[];
  mutatingWebhooks: KubeObject[];
  /** Only those that a Service backs. */
  apiServices: KubeObject[];
}

export type SnapshotPart = keyof SnapshotParts;

export interface Snapshot extends SnapshotParts {
  /** Empty for a file that says nothing of it. */
  kubernetesVersion: string;
  /** Parts that are empty because they could not be read, not because the cluster has none. */
  unread: SnapshotPart[];
}

export function hasRead(snapshot: Snapshot, ...parts: SnapshotPart[]): boolean {
  return !parts.some((part) => snapshot.unread.includes(part));
}

export function findNamed(objects: readonly KubeObject[], namespace: string, name: string): KubeObject | undefined {
  return objects.find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
}
