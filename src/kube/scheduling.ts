import { mappingsAt } from '../common/data.ts';
import { podSpecOf } from '../manifests/workloads.ts';
import type { KubeObject, Node, PodSpec, Taint, Toleration } from '../model/index.ts';
import { firstClash, type HostPort, hostPortsOf } from './host-ports.ts';
import { selectsNode } from './selectors.ts';
import { daemonTolerations, hardTaints, NOT_READY, UNREACHABLE, untolerated } from './taints.ts';

export interface Listener {
  owner: string;
  ports: HostPort[];
}

/** What the scheduler holds against a pod on one node. It fits when there is nothing. */
export interface Objections {
  unselected: boolean;
  taints: Taint[];
  clash?: { port: HostPort; owner: string };
}

/** A pod's tolerations once Kubernetes has added its own. */
function effectiveTolerations(kind: string, spec: PodSpec): Toleration[] {
  const added =
    kind === 'DaemonSet'
      ? daemonTolerations(spec.hostNetwork === true)
      : [NOT_READY, UNREACHABLE].map((key) => ({ key, operator: 'Exists', effect: 'NoExecute' }));
  // A pod that names its node never meets the scheduler.
  const unscheduled = spec.nodeName ? [{ operator: 'Exists', effect: 'NoSchedule' }] : [];
  return [...mappingsAt(spec, 'tolerations'), ...added, ...unscheduled];
}

/** Judges the pods of one workload against any number of nodes. */
export function schedulerFor(
  kind: string,
  spec: PodSpec,
): (node: Node, taints: readonly Taint[], listeners: readonly Listener[]) => Objections {
  const tolerations = effectiveTolerations(kind, spec);
  const ports = hostPortsOf(spec);
  return (node, taints, listeners) => {
    const [clash] = listeners.flatMap(({ owner, ports: taken }) => {
      const port = firstClash(ports, taken);
      return port ? { port, owner } : [];
    });
    return { unselected: !selectsNode(spec, node), taints: untolerated(taints, tolerations), clash };
  };
}

export function fits({ unselected, taints, clash }: Objections): boolean {
  return !unselected && taints.length === 0 && !clash;
}

/** Whether a DaemonSet is meant to run on a node. Being NotReady is what its agent is there to end, so that does not count. */
export function coverageOf(daemonSet: KubeObject): (node: Node) => boolean {
  const spec = podSpecOf(daemonSet) ?? {};
  const tolerations = effectiveTolerations('DaemonSet', spec);
  const isKeptOff = (node: Node): boolean =>
    untolerated(hardTaints(node), tolerations).some(({ key }) => !key.startsWith('node.kubernetes.io/'));
  return (node) => selectsNode(spec, node) && !isKeptOff(node);
}
