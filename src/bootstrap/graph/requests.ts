import { podLabelsOf } from '../../manifests/workloads.ts';
import { Kinds } from '../../model/kinds.ts';
import { idOf, type KubeObject } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { PRIVILEGED } from '../pod-security.ts';
import { type Actor, phaseOf, type Scene } from '../scene.ts';
import { type AdmissionRequest, resourceOf } from '../webhooks.ts';

/** A write that has to pass admission, and how to name it to a person. */
export interface Write extends AdmissionRequest {
  what: string;
}

const CLUSTER_WIDE = /^(Cluster|CustomResourceDefinition$|APIService$|PriorityClass$|CSIDriver$)|WebhookConfiguration$/;
const NAMESPACED_GROUPS = /^(v1|(apps|batch|policy|rbac\.authorization\.k8s\.io|networking\.k8s\.io)\/.*)$/;

function namespaceIn(objects: readonly KubeObject[], name: string): KubeObject | undefined {
  return objects.find(({ kind, metadata }) => kind === 'Namespace' && metadata.name === name);
}

/** The labels that a namespace will have by the time that pods are made in it. */
export function namespaceLabels(name: string, { snapshot, objects, namespace }: Scene): Record<string, string> {
  return {
    ...(name === namespace && PRIVILEGED),
    ...namespaceIn(snapshot.namespaces, name)?.metadata.labels,
    ...namespaceIn(objects, name)?.metadata.labels,
    'kubernetes.io/metadata.name': name,
  };
}

function writeOf(object: KubeObject, operation: Write['operation'], scene: Scene): Write {
  const { kind, apiVersion, metadata } = object;
  // A custom resource that names no namespace is, in network plugins' charts, cluster-wide.
  const implied = NAMESPACED_GROUPS.test(apiVersion) ? scene.namespace : undefined;
  const home =
    kind === 'Namespace' ? metadata.name : CLUSTER_WIDE.test(kind) ? undefined : (metadata.namespace ?? implied);
  const around = home === undefined ? undefined : namespaceLabels(home, scene);
  const labels = kind === 'Namespace' ? around : metadata.labels;
  return { what: idOf(object), operation, apiVersion, resource: resourceOf(object), labels, namespaceLabels: around };
}

/** What cnistrap and Helm write themselves. */
export function releaseWrites(scene: Scene): Write[] {
  const { namespace, release, snapshot, facts } = scene;
  const labels = { owner: 'helm', name: release };
  const record = { ...Kinds.secret, metadata: { name: `sh.helm.release.v1.${release}`, namespace, labels } };
  const home = namespaceIn(snapshot.namespaces, namespace)
    ? []
    : [{ ...Kinds.namespace, metadata: { name: namespace } }];
  const objects = scene.objects.filter((object) => phaseOf(object, facts));
  return [
    ...[...home, record].map((object) => writeOf(object, 'CREATE', scene)),
    ...objects.map((object) => writeOf(object, facts.installed ? 'UPDATE' : 'CREATE', scene)),
  ];
}

/** What operators and controllers write on the way to a workload's pods. */
export function podWrites({ id, object, origin, namespace }: Actor, scene: Scene): Write[] {
  const metadata = { name: '', namespace, labels: podLabelsOf(object) };
  const offspring = [Kinds.pod, ...(object.kind === 'Deployment' ? [Kinds.replicaSet] : [])];
  return [
    ...offspring.map((type) => ({
      ...writeOf({ ...type, metadata }, 'CREATE', scene),
      what: `the ${resourceOf(type)} of ${id}`,
    })),
    ...(origin === 'made' || origin === 'assumed' ? [{ ...writeOf(object, 'CREATE', scene), what: id }] : []),
  ];
}

/** The kubelet reports a node Ready, and a controller then lifts its taint. */
export function nodeWrites(snapshot: Snapshot): Write[] {
  const labels = snapshot.nodes[0]?.metadata.labels;
  return ['nodes', 'nodes/status'].map((resource) => ({
    what: 'updates of nodes',
    operation: 'UPDATE',
    apiVersion: 'v1',
    resource,
    labels,
  }));
}
