import { isTrue } from '../../model/objects.ts';
import type { Node } from '../../model/pods.ts';
import { nameNodes } from '../../model/pods.ts';
import type { Actor, Scene } from '../scene.ts';
import { passingTaintKeys, type Seat } from '../seating.ts';
import { hardTaints, NOT_READY } from '../taints.ts';
import type { Step } from './steps.ts';

/** Nodes that fare alike. However many nodes a cluster has, it has only a few of these. */
export interface Place {
  /** Positions in each workload's list of seats. */
  indexes: number[];
  name: string;
  ready: Step;
  network: Step;
}

function standingOf(node: Node, scene: Scene): { ready: boolean; network: boolean } {
  // What another plugin provides is taken to come without our help.
  if (scene.chained) return { ready: true, network: true };
  const keys = hardTaints(node).map(({ key }) => key);
  const ready = isTrue(node, 'Ready') && !keys.includes(NOT_READY);
  return { ready, network: ready && !passingTaintKeys(scene).some((key) => keys.includes(key)) };
}

export function placesOf(scene: Scene, seating: Map<Actor, Seat[]>): Place[] {
  const agentSeats = scene.actors.filter(({ isAgent }) => isAgent).map((agent) => seating.get(agent) ?? []);
  const groups = new Map<string, { indexes: number[]; nodes: Node[]; ready: boolean; network: boolean }>();
  for (const [index, { node }] of (agentSeats[0] ?? []).entries()) {
    const standing = standingOf(node, scene);
    const key = [standing.ready, standing.network, ...agentSeats.map((seats) => seats[index]?.stage)].join();
    const group = groups.get(key) ?? { indexes: [], nodes: [], ...standing };
    group.indexes.push(index);
    group.nodes.push(node);
    groups.set(key, group);
  }
  return [...groups.values()].map(({ indexes, nodes, ready, network }, number) => {
    const name = nameNodes(nodes);
    return {
      indexes,
      name,
      ready: { id: `ready#${number}`, kind: 'nodes', label: `${name} turning Ready`, given: ready, needs: [] },
      network: {
        id: `network#${number}`,
        kind: 'network',
        label: `the pod network on ${name}`,
        given: network,
        needs: [],
      },
    };
  });
}
