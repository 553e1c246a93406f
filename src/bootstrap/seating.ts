import { podLabelsOf, podSpecOf } from '../manifests/workloads.ts';
import { dig, isMapping } from '../model/data.ts';
import { idOf, isTrue, type KubeObject } from '../model/objects.ts';
import type { Node, Taint } from '../model/pods.ts';
import { FUTURE_NODE } from '../model/pods.ts';
import { hostPortsOf } from './host-ports.ts';
import { fits, type Listener, type Objections, schedulerFor } from './placement.ts';
import type { Actor, Scene } from './scene.ts';
import { matchesSelector } from './selectors.ts';
import { hardTaints, NETWORK_UNAVAILABLE, NOT_READY, UNREACHABLE } from './taints.ts';

/** From when a pod can run on a node: at once, when the node is Ready, or when the pod network works there. */
export type Stage = 'now' | 'ready' | 'network';

export interface Seat {
  node: Node;
  /** Absent when it never can. */
  stage?: Stage;
  /** What will still stand against it when the network is up. */
  lasting: Objections;
  /** The taints that hold it back until then. */
  passing: Taint[];
}

/** A node's taints, with the one that its condition is about to bring. A silent node may yet come back. */
function taintsOf(node: Node): Taint[] {
  const taints = hardTaints(node).filter(({ key }) => key !== UNREACHABLE);
  const unmarked =
    !isTrue(node, 'Ready') && !taints.some(({ key, effect }) => key === NOT_READY && effect === 'NoSchedule');
  return unmarked ? [...taints, { key: NOT_READY, effect: 'NoSchedule' }] : taints;
}

/** The taints that go away once the plugin works on a node. */
export function passingTaintKeys({ plugin }: Scene): string[] {
  return [NOT_READY, NETWORK_UNAVAILABLE, ...plugin.recognition.taints];
}

/** Whether a live pod or DaemonSet is one that the release replaces. */
export function isOwn(live: KubeObject, { actors, liveAgents }: Scene): boolean {
  if (liveAgents.includes(live)) return true;
  return actors.some(({ id, object, namespace }) => {
    if (id === idOf(live)) return true;
    if (live.kind !== 'Pod' || live.metadata.namespace !== namespace) return false;
    const selector = dig(object, 'spec', 'selector');
    return isMapping(selector)
      ? matchesSelector(podLabelsOf(live), selector)
      : live.metadata.labels?.['job-name'] === object.metadata.name;
  });
}

function liveListeners(scene: Scene): Map<string, Listener[]> {
  const { nodes, pods, daemonSets } = scene.snapshot;
  const byNode = new Map<string, Listener[]>(nodes.map(({ metadata }) => [metadata.name, []]));
  const started = daemonSets.filter((daemonSet) => dig(daemonSet, 'status', 'currentNumberScheduled') !== 0);
  for (const live of [...pods, ...started]) {
    const spec = podSpecOf(live) ?? {};
    const listener = { owner: idOf(live), ports: hostPortsOf(spec) };
    if (listener.ports.length === 0 || live.metadata.deletionTimestamp || isOwn(live, scene)) continue;
    if (live.kind === 'Pod') byNode.get(spec.nodeName ?? '')?.push(listener);
    else {
      const judge = schedulerFor(live.kind, spec);
      for (const node of nodes)
        if (fits(judge(node, hardTaints(node), []))) byNode.get(node.metadata.name)?.push(listener);
    }
  }
  return byNode;
}

/** For each workload, its prospects on each node, in the order of the snapshot's nodes. */
export function seatActors(scene: Scene): Map<Actor, Seat[]> {
  const nodes = scene.snapshot.nodes.length > 0 ? scene.snapshot.nodes : [FUTURE_NODE];
  const taints = nodes.map(taintsOf);
  const listeners = liveListeners(scene);
  const passingKeys = passingTaintKeys(scene);

  const seatsOf = ({ id, object, spec }: Actor): Seat[] => {
    const judge = schedulerFor(object.kind, spec);
    const ports = hostPortsOf(spec);
    return nodes.map((node, index) => {
      const here = listeners.get(node.metadata.name) ?? [];
      const objections = judge(node, taints[index] ?? [], here);
      const passing = objections.taints.filter(({ key }) => passingKeys.includes(key));
      const lasting = {
        clash: objections.clash,
        unselected: objections.unselected && node !== FUTURE_NODE,
        taints: objections.taints.filter((taint) => !passing.includes(taint)),
      };
      if (!fits(lasting)) return { node, lasting, passing };
      if (object.kind === 'DaemonSet' && ports.length > 0) here.push({ owner: id, ports });
      const needsNetwork = spec.hostNetwork !== true || passing.some(({ key }) => key !== NOT_READY);
      return { node, lasting, passing, stage: needsNetwork ? 'network' : passing.length > 0 ? 'ready' : 'now' };
    });
  };
  return new Map(scene.actors.map((actor) => [actor, seatsOf(actor)]));
}
