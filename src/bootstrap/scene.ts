import { isWorkload, podSpecOf } from '../manifests/workloads.ts';
import type { PodValues, Rendering } from '../model/bootstrap.ts';
import { dig, type Values } from '../model/data.ts';
import type { ClusterFacts } from '../model/facts.ts';
import { Kinds } from '../model/kinds.ts';
import { hookEvents, idOf, type KubeObject } from '../model/objects.ts';
import type { Plugin } from '../model/plugin.ts';
import type { PodSpec } from '../model/pods.ts';
import type { Profile } from '../model/profile.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { guessPodValues } from './pod-values.ts';
import { isAgent, isOperator } from './roles.ts';

/** A release as it is about to be installed, and the cluster that it will meet. */
export interface Installing {
  plugin: Plugin;
  profile: Profile;
  version?: string;
  release: string;
  namespace: string;
  /** The patched manifests, hooks included. */
  objects: readonly KubeObject[];
  /** Those among them that the post-renderer treats as targets. */
  targets: readonly KubeObject[];
  snapshot: Snapshot;
  facts: ClusterFacts;
  helmMajor: number;
  /** The chart's default values, in which to look for the key that would mend a pod. */
  chartValues?: Values;
  maxUnreadyNodes?: number;
}

/** A workload that the install starts. */
export interface Actor {
  id: string;
  object: KubeObject;
  spec: PodSpec;
  namespace: string;
  /** `made` comes from the plugin's operator; `assumed` is an agent of which no more is known than that it will come. */
  origin: 'release' | 'pre-hook' | 'post-hook' | 'made' | 'assumed';
  isAgent: boolean;
  isTarget: boolean;
  /** The install cannot finish without it. */
  essential: boolean;
  values: PodValues;
}

export interface Scene extends Installing {
  rendering: Rendering;
  /** Agents first. */
  actors: Actor[];
  /** The release's own agents among the cluster's DaemonSets. */
  liveAgents: KubeObject[];
  /** The release's own agent already has a pod that is ready. */
  agentRuns: boolean;
  /** Another plugin is meant to provide the pod network. */
  chained: boolean;
}

function inNamespace(object: KubeObject, namespace: string): KubeObject {
  return object.metadata.namespace ? object : { ...object, metadata: { ...object.metadata, namespace } };
}

/** When an object is created in this run; undefined for a hook that runs at some other time. */
export function phaseOf(
  object: KubeObject,
  { installed }: ClusterFacts,
): 'release' | 'pre-hook' | 'post-hook' | undefined {
  const events = hookEvents(object);
  const action = installed ? 'upgrade' : 'install';
  if (events.length === 0) return 'release';
  if (events.includes(`pre-${action}`)) return 'pre-hook';
  return events.includes(`post-${action}`) ? 'post-hook' : undefined;
}

function assumedAgent({ profile, namespace }: Installing): KubeObject {
  const [name = '', own = namespace] = profile.agent?.split('/').slice(1).reverse() ?? [];
  const spec = { hostNetwork: true, tolerations: [{ operator: 'Exists' }] };
  return { ...Kinds.daemonSet, metadata: { name, namespace: own }, spec: { template: { spec } } };
}

function actorsOf(installing: Installing, rendering: Rendering): Actor[] {
  const {
    plugin: { bootstrap },
    facts,
    namespace,
    chartValues,
  } = installing;
  const targets = new Set(installing.targets.map((target) => idOf(inNamespace(target, namespace))));
  const cast = (object: KubeObject, origin: Actor['origin']): Actor => {
    const isTarget = targets.has(idOf(object));
    const agent = origin === 'assumed' || isAgent(installing, object);
    const awaited = origin.endsWith('-hook') && ['Job', 'Pod'].includes(object.kind);
    return {
      id: object.metadata.name ? idOf(object) : 'the node agent',
      object,
      spec: podSpecOf(object) ?? {},
      namespace: object.metadata.namespace ?? namespace,
      origin,
      isAgent: agent && object.kind === 'DaemonSet',
      isTarget,
      essential:
        isTarget || agent || isOperator(installing, object) || awaited || Boolean(bootstrap.servesAgent?.(object)),
      values: bootstrap.podValues?.(object) ?? guessPodValues(object, chartValues),
    };
  };

  const actors = rendering.objects
    .filter((object) => isWorkload(object) && !['CronJob', 'PodTemplate'].includes(object.kind))
    .flatMap((object) => {
      const phase = phaseOf(object, facts);
      return phase ? cast(object, phase) : [];
    });
  actors.push(...(bootstrap.madeWorkloads?.(rendering) ?? []).map((object) => cast(object, 'made')));
  if (!actors.some((actor) => actor.isAgent)) actors.push(cast(assumedAgent(installing), 'assumed'));
  const rank = (actor: Actor): number => [actor.isAgent, actor.essential, true].indexOf(true);
  return actors.sort((a, b) => rank(a) - rank(b));
}

/** An agent may be renamed by an upgrade, and of one that an unknown operator makes, not even the name is known. */
function liveCounterparts(agent: Actor, { plugin, snapshot, facts }: Installing): KubeObject[] {
  const nameless = agent.object.metadata.name === '';
  return snapshot.daemonSets.filter((live) => {
    if (idOf(live) === agent.id) return true;
    if (!plugin.recognition.isAgent(live)) return false;
    const beside = live.metadata.namespace === agent.namespace;
    return facts.installed ? beside || nameless : beside && nameless && agent.namespace !== 'kube-system';
  });
}

export function sceneOf(installing: Installing): Scene {
  const { plugin, profile, snapshot, namespace, version } = installing;
  const objects = installing.objects.map((object) => (isWorkload(object) ? inNamespace(object, namespace) : object));
  const configMaps = [
    ...objects.filter(({ kind }) => kind === 'ConfigMap'),
    ...snapshot.configMaps.filter(({ metadata }) => metadata.namespace === namespace),
  ];
  const rendering = { objects, version, configMaps };
  const actors = actorsOf(installing, rendering);
  const liveAgents = actors.filter((actor) => actor.isAgent).flatMap((agent) => liveCounterparts(agent, installing));
  const agentRuns = liveAgents.some((agent) => dig(agent, 'status', 'numberReady'));
  const chained = Boolean(profile.policyOnly || plugin.bootstrap.isChained?.(rendering));
  return { ...installing, rendering, actors, liveAgents, agentRuns, chained };
}
