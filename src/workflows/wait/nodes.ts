import { selectsNode } from '../../bootstrap/selectors.ts';
import { daemonTolerations, hardTaints, untolerated } from '../../bootstrap/taints.ts';
import { podSpecOf } from '../../manifests/workloads.ts';
import type { KubeObject } from '../../model/objects.ts';
import { isTrue } from '../../model/objects.ts';
import type { Node } from '../../model/pods.ts';
import type { Component } from '../../model/readiness.ts';
import { count, someOf } from '../../model/text.ts';

export interface NodeCount {
  total: number;
  /** Those that the agent can run on. */
  served: number;
  unready: string[];
}

export function countNodes(nodes: readonly Node[], agents: readonly KubeObject[]): NodeCount {
  const runsOn = agents.map((agent) => {
    const spec = podSpecOf(agent) ?? {};
    const tolerations = [...(spec.tolerations ?? []), ...daemonTolerations(spec.hostNetwork === true)];
    // A node that is kept from its agent only by being NotReady is exactly what is being waited for.
    const lasting = (node: Node): boolean =>
      untolerated(hardTaints(node), tolerations).some(({ key }) => !key.startsWith('node.kubernetes.io/'));
    return (node: Node): boolean => selectsNode(spec, node) && !lasting(node);
  });
  const served = agents.length === 0 ? nodes : nodes.filter((node) => runsOn.some((fits) => fits(node)));
  const unready = served.filter((node) => !isTrue(node, 'Ready') || isTrue(node, 'NetworkUnavailable'));
  return { total: nodes.length, served: served.length, unready: unready.map(({ metadata }) => metadata.name).sort() };
}

export function nodesComponent({ served, unready }: NodeCount, excused: number): Component {
  const ready = served - unready.length;
  const rest = unready.length > 0 ? `; not yet ${someOf(unready, 5)}` : '';
  const state = `${ready} of ${count(served, 'node')} Ready${rest}`;
  return { stage: 'nodes', object: 'Nodes', ready: ready > 0 && unready.length <= excused, state };
}
