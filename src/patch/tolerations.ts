import { distinctBy } from '../common/collections.ts';
import { mappingsAt } from '../common/data.ts';
import { UNINITIALIZED } from '../kube/cloud.ts';
import { selectsNode } from '../kube/selectors.ts';
import { formatTaint, hardTaints, NETWORK_UNAVAILABLE, NOT_READY, untolerated } from '../kube/taints.ts';
import type { Node, PodSpec, Taint, Toleration } from '../model/index.ts';

const BOTH_EFFECTS = ['NoSchedule', 'NoExecute'];

const taints = (key: string, effects: string[], value?: string): Taint[] =>
  effects.map((effect) => ({ key, effect, value }));

/** The taints that new nodes carry, with the values that installers give them. */
const BOOTSTRAP_TAINTS = [
  ...taints(NOT_READY, BOTH_EFFECTS),
  ...taints(NETWORK_UNAVAILABLE, ['NoSchedule']),
  ...taints('node-role.kubernetes.io/control-plane', ['NoSchedule']),
  ...taints('node-role.kubernetes.io/master', ['NoSchedule']),
  ...taints('node-role.kubernetes.io/etcd', BOTH_EFFECTS),
  ...taints(UNINITIALIZED, ['NoSchedule'], 'true'),
  ...taints('CriticalAddonsOnly', BOTH_EFFECTS, 'true'),
];

export function bootstrapTaints(pluginTaints: readonly string[]): Taint[] {
  return [...BOOTSTRAP_TAINTS, ...pluginTaints.flatMap((key) => taints(key, BOTH_EFFECTS, 'true'))];
}

/** What to add so that a pod tolerates every wanted taint: one keyed toleration for each key that it lacks. */
export function missingTolerations(spec: PodSpec, wanted: readonly Taint[]): Toleration[] {
  const effectsByKey = new Map<string, Set<string>>();
  for (const { key, effect } of untolerated(wanted, mappingsAt(spec, 'tolerations'))) {
    effectsByKey.set(key, (effectsByKey.get(key) ?? new Set<string>()).add(effect));
  }
  return [...effectsByKey].map(([key, effects]) => ({
    key,
    operator: 'Exists',
    ...(effects.size === 1 && { effect: [...effects][0] }),
  }));
}

/** A cordon, pressure or shutdown: Kubernetes' own way of moving pods off a node, which must keep working. */
function isNodeCondition({ key }: Taint): boolean {
  return key.startsWith('node.kubernetes.io/') || key === 'ToBeDeletedByClusterAutoscaler';
}

export function distinctTaints(list: readonly Taint[]): Taint[] {
  return distinctBy(list, formatTaint)
    .map(({ key, value, effect }) => ({ key, value, effect }))
    .sort((a, b) => (formatTaint(a) < formatTaint(b) ? -1 : 1));
}

/**
 * The real nodes' taints that a target has to tolerate beyond `given`: all of them for an agent, and for anything
 * else those of the least tainted node, and only when no node fits otherwise.
 */
export function nodeTaintsFor(
  spec: PodSpec,
  isAgent: boolean,
  given: readonly Taint[],
  nodes: readonly Node[],
): Taint[] {
  const tolerations = [...mappingsAt(spec, 'tolerations'), ...missingTolerations(spec, given)];
  const obstacles = nodes
    .filter((node) => selectsNode(spec, node))
    .map((node) => untolerated(hardTaints(node), tolerations));
  if (isAgent) return distinctTaints(obstacles.flat().filter((taint) => !isNodeCondition(taint)));
  const usable = obstacles.filter((list) => !list.some(isNodeCondition));
  return distinctTaints(usable.sort((a, b) => a.length - b.length)[0] ?? []);
}
