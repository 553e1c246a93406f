import { isKubeProxy } from '../../kube/snapshot/parts.ts';
import { hookEvents, isHook, isNamedBy, isTrue } from '../../manifests/objects.ts';
import { RELEASE_ANNOTATION } from '../../manifests/ownership.ts';
import { podLabelsOf } from '../../manifests/workloads.ts';
import type { KubeObject, Plugin, Role } from '../../model/index.ts';
import { agentsAmong, isKnown } from '../../patch/roles.ts';

/** What is known beforehand of the plugin, from the hand-over record or the command line. */
export interface KnownNames {
  namespace?: string;
  release?: string;
  /** Workloads, each `Kind/name`. */
  targets: string[];
  agent?: string;
}

const SHARED_NAMESPACES = ['kube-system', 'default'];

export function releaseOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[RELEASE_ANNOTATION];
}

function coreRole(
  workload: KubeObject,
  plugins: readonly Plugin[],
  { namespace, targets, agent }: KnownNames,
): Role | undefined {
  const named = (selector: string | undefined): boolean =>
    selector !== undefined &&
    isNamedBy(workload, selector) &&
    (!namespace || namespace === workload.metadata.namespace || selector.split('/').length > 2);
  if (named(agent) || (workload.kind === 'DaemonSet' && agentsAmong([workload], plugins).length > 0)) return 'agent';
  const known = plugins.filter(isKnown);
  const first = targets.some(named) || known.some(({ recognition }) => recognition.isBootstrapWorkload(workload));
  return first ? 'bootstrap' : undefined;
}

/** What ties a workload to the others of its release. Helm does not annotate hooks, but charts label them. */
function familiesOf(workload: KubeObject): string[] {
  const { labels = {} } = workload.metadata;
  return [releaseOf(workload), labels['app.kubernetes.io/instance'], labels['app.kubernetes.io/part-of']].flatMap(
    (name) => name ?? [],
  );
}

function isSuspect(workload: KubeObject): boolean {
  // A cloud controller is the one other thing that is installed on the host network this early.
  if (/cloud-(controller|node|provider)/.test(workload.metadata.name)) return false;
  return releaseOf(workload) !== undefined || isHook(workload);
}

/** Picks the CNI plugin's workloads out of all that a cluster has, whoever installed them. */
export function rolesAmong(
  all: readonly KubeObject[],
  plugins: readonly Plugin[],
  known: KnownNames,
): Map<KubeObject, Role> {
  const workloads = all.filter((workload) => !isTrue(workload, 'Complete') && !workload.metadata.deletionTimestamp);
  const coreRoles = new Map(workloads.map((workload) => [workload, coreRole(workload, plugins, known)]));
  const core = workloads.filter((workload) => coreRoles.get(workload));
  const operatorNamespaces = plugins.flatMap(({ bootstrap }) => bootstrap.namespaces ?? []);
  const homes = [known.namespace, ...core.map(({ metadata }) => metadata.namespace), ...operatorNamespaces];
  const families = [known.release, ...core.flatMap(familiesOf)];

  const otherRole = (workload: KubeObject): Role | undefined => {
    const { namespace = '' } = workload.metadata;
    const related =
      !SHARED_NAMESPACES.includes(namespace) || familiesOf(workload).some((name) => families.includes(name));
    // With nothing else to go by, whatever is in the plugin's namespace may be its operator.
    const first = core.length === 0 || hookEvents(workload).some((event) => event.startsWith('pre-'));
    if (homes.includes(namespace) && related) return first ? 'bootstrap' : 'support';
    if (isKubeProxy(workload) || podLabelsOf(workload)['k8s-app'] === 'kube-dns') return 'support';
    return core.length === 0 && isSuspect(workload) ? 'suspect' : undefined;
  };
  return new Map(
    workloads.flatMap((workload) => {
      const role = coreRoles.get(workload) ?? otherRole(workload);
      return role ? [[workload, role] as const] : [];
    }),
  );
}
