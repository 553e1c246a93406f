import { isAgent, isOperator } from '../../bootstrap/roles.ts';
import { agentsBehind, rolloutOf } from '../../bootstrap/rollout.ts';
import { selectsNode } from '../../bootstrap/selectors.ts';
import { daemonTolerations, hardTaints, untolerated } from '../../bootstrap/taints.ts';
import { podSpecOf } from '../../manifests/workloads.ts';
import type { Query } from '../../model/cluster.ts';
import { distinctBy } from '../../model/collections.ts';
import { Kinds } from '../../model/kinds.ts';
import { conditionOf, idOf, isTrue, type KubeObject, type ObjectRef, refIn, refOf } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import { type Node, slimNode } from '../../model/pods.ts';
import type { Profile, ReadyCondition } from '../../model/profile.ts';
import { type Assessment, type Component, STAGES, type View } from '../../model/readiness.ts';
import { count, someOf } from '../../model/text.ts';

const LONG_RUNNING = ['Deployment', 'DaemonSet', 'StatefulSet'];

/** What "ready" means for one release. */
export interface Goal {
  plugin: Plugin;
  profile: Profile;
  namespace: string;
  /** What the release holds, and which of those were patched. */
  objects: readonly KubeObject[];
  targets: readonly KubeObject[];
  maxUnreadyNodes: number;
  /** The operator is stopped on purpose, so neither it nor its reports are waited for. */
  paused: boolean;
  /** A wait goes on although the cluster has no nodes yet. */
  awaitsNodes?: boolean;
}

export interface NodeCount {
  total: number;
  /** Those that the agent can run on. */
  served: number;
  unready: string[];
}

export interface Standing extends Assessment {
  nodes: NodeCount;
  ready: boolean;
}

/** One query for each kind. */
export function queriesFor({ plugin, profile, targets }: Goal): Query[] {
  const types = [
    Kinds.deployment,
    Kinds.daemonSet,
    ...targets.filter(({ kind }) => LONG_RUNNING.includes(kind)),
    ...profile.ready,
  ];
  const plain = types.map(({ apiVersion, kind }): Query => ({ apiVersion, kind }));
  const queries = [...plain, ...(plugin.readiness?.queries ?? []), { ...Kinds.node, slim: slimNode }];
  return distinctBy(queries, ({ apiVersion, kind }) => `${apiVersion} ${kind}`);
}

function countNodes(nodes: readonly Node[], agents: readonly KubeObject[]): NodeCount {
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

function nodesComponent({ served, unready }: NodeCount, excused: number): Component {
  const ready = served - unready.length;
  const rest = unready.length > 0 ? `; not yet ${someOf(unready, 5)}` : '';
  const state = `${ready} of ${count(served, 'node')} Ready${rest}`;
  return { stage: 'nodes', object: 'Nodes', ready: ready > 0 && unready.length <= excused, state };
}

function conditionComponent(wanted: ReadyCondition, object: KubeObject | undefined, excused: number): Component {
  const base = { stage: 'network', object: idOf(object ?? wanted) } as const;
  if (!object || !wanted.condition) return { ...base, ...rolloutOf(object, excused) };
  const condition = conditionOf(object, wanted.condition);
  if (!condition) return { ...base, ready: false, state: `no ${wanted.condition} condition yet` };
  const { status, message, observedGeneration = Infinity } = condition;
  const stale = observedGeneration < (object.metadata.generation ?? 0);
  const state = `${wanted.condition}=${status}${message ? `: ${message}` : ''}${stale ? ' (about an earlier configuration)' : ''}`;
  return { ...base, ready: status === 'True' && !stale, state };
}

/** Where a release stands. The wait and `status` both judge by this. */
export function assess(goal: Goal, view: View): Standing {
  const { plugin, profile, namespace, objects, maxUnreadyNodes, paused } = goal;
  const live = (ref: ObjectRef): KubeObject | undefined => view.find(ref, ref.name, ref.namespace ?? namespace);
  const workload = (id: string, kind: string, object: KubeObject | undefined): Component => ({
    stage: kind === 'DaemonSet' ? 'agents' : 'controllers',
    object: id,
    ...rolloutOf(object, maxUnreadyNodes),
  });

  const targets = goal.targets.filter((target) => LONG_RUNNING.includes(target.kind));
  const components = targets.map((target): Component => {
    const component = workload(idOf(refIn(namespace, target)), target.kind, live(refOf(target)));
    return paused && isOperator(goal, target) ? { ...component, ready: true, state: 'paused' } : component;
  });

  const ownAgents = targets.filter(({ kind }) => kind === 'DaemonSet');
  const madeByOperator =
    ownAgents.length === 0 && (profile.agent !== undefined || plugin.lifecycle.operator !== undefined);
  const agents = madeByOperator
    ? view.all(Kinds.daemonSet).filter((each) => isAgent(goal, each))
    : ownAgents.flatMap((each) => live(refOf(each)) ?? []);
  if (madeByOperator) components.push(...agents.map((agent) => workload(idOf(agent), agent.kind, agent)));
  if (madeByOperator && agents.length === 0)
    components.push(workload(profile.agent ?? 'the node agent', 'DaemonSet', undefined));

  const nodes = countNodes(view.all<Node>(Kinds.node), agents);
  components.push(nodesComponent(nodes, maxUnreadyNodes));

  const agentsExcused = agents.some((agent) => agentsBehind(agent) > 0 && agentsBehind(agent) <= maxUnreadyNodes);
  const own = plugin.readiness?.assess({ view, objects, agentsExcused });
  const reports = [
    ...profile.ready.map((each) => conditionComponent(each, live(each), maxUnreadyNodes)),
    ...(own?.components ?? []),
  ];
  components.push(...reports.map((each) => (paused && each.stage === 'network' ? { ...each, optional: true } : each)));

  components.sort((a, b) => STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));
  // An error that was reported before the operator has rolled out may be the last version's.
  const controllersReady = components.every(({ stage, ready }) => stage !== 'controllers' || ready);
  const ready = components.every((component) => component.ready || component.optional);
  return { components, nodes, ready, fatal: controllersReady && !paused ? own?.fatal : undefined };
}
