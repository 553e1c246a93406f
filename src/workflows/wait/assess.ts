import { isAgent, isOperator } from '../../bootstrap/roles.ts';
import { agentsBehind, rolloutOf } from '../../bootstrap/rollout.ts';
import { Kinds } from '../../model/kinds.ts';
import { conditionOf, idOf, type KubeObject, type ObjectRef, refIn, refOf } from '../../model/objects.ts';
import type { Node } from '../../model/pods.ts';
import type { ReadyCondition } from '../../model/profile.ts';
import { type Assessment, type Component, STAGES, type View } from '../../model/readiness.ts';
import type { Goal } from './goal.ts';
import { LONG_RUNNING } from './goal.ts';
import type { NodeCount } from './nodes.ts';
import { countNodes, nodesComponent } from './nodes.ts';

export interface Standing extends Assessment {
  nodes: NodeCount;
  ready: boolean;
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

function workloadComponent(
  { maxUnreadyNodes }: Goal,
  id: string,
  kind: string,
  live: KubeObject | undefined,
): Component {
  return { stage: kind === 'DaemonSet' ? 'agents' : 'controllers', object: id, ...rolloutOf(live, maxUnreadyNodes) };
}

function liveCopy({ namespace }: Goal, view: View, ref: ObjectRef): KubeObject | undefined {
  return view.find(ref, ref.name, ref.namespace ?? namespace);
}

function targetComponents(goal: Goal, view: View): Component[] {
  return goal.targets
    .filter(({ kind }) => LONG_RUNNING.includes(kind))
    .map((target) => {
      const ref = refIn(goal.namespace, target);
      const component = workloadComponent(goal, idOf(ref), ref.kind, liveCopy(goal, view, ref));
      return goal.paused && isOperator(goal, target) ? { ...component, ready: true, state: 'paused' } : component;
    });
}

/** The live agents. Those that an operator makes are no targets, and so are components of their own. */
function findAgents(goal: Goal, view: View): { agents: KubeObject[]; components: Component[] } {
  const { plugin, profile, targets } = goal;
  const inRelease = targets.filter(({ kind }) => kind === 'DaemonSet');
  const madeByOperator =
    inRelease.length === 0 && (profile.agent !== undefined || plugin.lifecycle.operator !== undefined);
  if (!madeByOperator)
    return { agents: inRelease.flatMap((each) => liveCopy(goal, view, refOf(each)) ?? []), components: [] };

  const agents = view.all(Kinds.daemonSet).filter((each) => isAgent(goal, each));
  const components =
    agents.length > 0
      ? agents.map((agent) => workloadComponent(goal, idOf(agent), agent.kind, agent))
      : [workloadComponent(goal, profile.agent ?? 'the node agent', 'DaemonSet', undefined)];
  return { agents, components };
}

/** What the operator says of itself: the profile's conditions, and the plugin's own. */
function readReports(goal: Goal, view: View, agents: readonly KubeObject[]): Assessment {
  const { plugin, profile, objects, maxUnreadyNodes, paused } = goal;
  const agentsExcused = agents.map(agentsBehind).some((behind) => behind > 0 && behind <= maxUnreadyNodes);
  const { components = [], fatal } = plugin.readiness?.assess({ view, objects, agentsExcused }) ?? {};
  const conditions = profile.ready.map((each) => conditionComponent(each, liveCopy(goal, view, each), maxUnreadyNodes));
  const reports = [...conditions, ...components];
  if (!paused) return { components: reports, fatal };
  return { components: reports.map((each) => (each.stage === 'network' ? { ...each, optional: true } : each)) };
}

/** Where a release stands. The wait and `status` both judge by this. */
export function assess(goal: Goal, view: View): Standing {
  const { agents, components: ofAgents } = findAgents(goal, view);
  const nodes = countNodes(view.all<Node>(Kinds.node), agents);
  const reports = readReports(goal, view, agents);
  const components = [
    ...targetComponents(goal, view),
    ...ofAgents,
    nodesComponent(nodes, goal.maxUnreadyNodes),
    ...reports.components,
  ].sort((a, b) => STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));

  // An error that was reported before the operator has rolled out may be the last version's.
  const controllersReady = components.every(({ stage, ready }) => stage !== 'controllers' || ready);
  const ready = components.every((component) => component.ready || component.optional);
  return { components, nodes, ready, fatal: controllersReady ? reports.fatal : undefined };
}
