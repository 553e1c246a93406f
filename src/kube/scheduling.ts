import { mappingsAt } from '../common/data.ts';
import type { Node, PodSpec, Taint, Toleration } from '../model/index.ts';
import { firstClash, type HostPort, hostPortsOf } from './host-ports.ts';
import { selectsNode } from './selectors.ts';
import { daemonTolerations, NOT_READY, UNREACHABLE, untolerated } from './taints.ts';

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
