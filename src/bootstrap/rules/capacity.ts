import { podLabelsOf, replicasOf } from '../../manifests/workloads.ts';
import { isMapping, mappingsAt } from '../../model/data.ts';
import type { Finding } from '../../model/findings.ts';
import { conditionOf, isTrue } from '../../model/objects.ts';
import { nameNodes } from '../../model/pods.ts';
import { count } from '../../model/text.ts';
import { summariseObjections, unschedulable } from '../graph/scheduling-needs.ts';
import { hostPortsOf } from '../host-ports.ts';
import type { Actor, Scene } from '../scene.ts';
import type { Seat } from '../seating.ts';
import { matchesSelector } from '../selectors.ts';

/** How many of a workload's pods fit side by side, and why no more. */
function room({ object, spec }: Actor, seats: Seat[]): { pods: number; reason: string } | undefined {
  const limits = mappingsAt(spec, 'affinity', 'podAntiAffinity', 'requiredDuringSchedulingIgnoredDuringExecution')
    .filter(({ labelSelector }) => isMapping(labelSelector) && matchesSelector(podLabelsOf(object), labelSelector))
    .map(({ topologyKey }) => {
      const domains = seats.map(({ node }) => node.metadata.labels?.[String(topologyKey)] ?? node);
      return { pods: new Set(domains).size, reason: `they may not share a ${topologyKey}` };
    });
  if (hostPortsOf(spec).length > 0) limits.push({ pods: seats.length, reason: 'each takes the same host port' });
  return limits.sort((a, b) => a.pods - b.pods)[0];
}

function tooManyReplicas(actor: Actor, seats: Seat[]): Finding[] {
  const replicas = replicasOf(actor.object);
  const limit = room(
    actor,
    seats.filter(({ stage }) => stage),
  );
  if (!limit?.pods || replicas <= limit.pods) return [];
  const path = actor.values.replicas;
  return [
    {
      rule: 'replicas-exceed-nodes',
      severity: 'warning',
      object: actor.id,
      path,
      message: `Only ${limit.pods} of the ${replicas} replicas of ${actor.id} can run, as ${limit.reason}. One is enough to bootstrap.`,
      hint: `Add nodes, or lower ${path ?? 'its replicas'} to ${limit.pods}.`,
    },
  ];
}

/** A DaemonSet makes a pod for a node whose port is taken, and that pod stays Pending. */
function blockedDaemons(actor: Actor, seats: Seat[], { maxUnreadyNodes = 0 }: Scene): Finding[] {
  const blocked = seats.filter(({ lasting }) => lasting.clash && !lasting.unselected && lasting.taints.length === 0);
  if (blocked.length === 0 || !seats.some(({ stage }) => stage)) return [];
  const severity = actor.essential && blocked.length > maxUnreadyNodes ? 'error' : 'warning';
  const message = `${actor.id} cannot start on every node (${summariseObjections(blocked).join('; ')}).`;
  return [{ ...unschedulable(actor, blocked), severity, message }];
}

function nodesLeftOut({ actors, chained }: Scene, seating: Map<Actor, Seat[]>): Finding[] {
  const agentSeats = actors.filter(({ isAgent }) => isAgent).map((agent) => seating.get(agent) ?? []);
  const [seats = []] = agentSeats;
  const unserved = seats.filter((_, index) => agentSeats.every((each) => !each[index]?.stage));
  const left = unserved.filter(({ node, lasting }) => !isTrue(node, 'Ready') && !lasting.clash);
  if (chained || left.length === 0 || unserved.length === seats.length) return [];
  return [
    {
      rule: 'node-without-agent',
      severity: 'warning',
      object: actors[0]?.id,
      message: `${count(left.length, 'node')} will stay NotReady, as the agent does not run there (${summariseObjections(left).join('; ')}).`,
      hint: "If they are meant to have this network, widen the agent's node selector and tolerations.",
    },
  ];
}

function silentNodes({ snapshot }: Scene): Finding[] {
  const silent = snapshot.nodes.filter((node) => conditionOf(node, 'Ready')?.status === 'Unknown');
  if (silent.length === 0) return [];
  const message = `The kubelet has stopped reporting on ${nameNodes(silent)}, so no pod starts there.`;
  const hint = `Bring the nodes back, delete them, or pass --max-unready-nodes ${silent.length}.`;
  return [{ rule: 'node-unreachable', severity: 'warning', message, hint }];
}

function hooksWithoutNodes({ actors }: Scene): Finding[] {
  return actors
    .filter(({ origin, essential }) => origin.endsWith('-hook') && essential)
    .map(({ id }) => ({
      rule: 'hook-needs-node',
      severity: 'warning',
      object: id,
      message: `Helm will wait for the hook ${id}, and the cluster has no node to run it on yet.`,
      hint: 'Add a node before the time runs out.',
    }));
}

/** Whether there are nodes enough for the pods, and pods for every node. */
export function capacityFindings(scene: Scene, seating: Map<Actor, Seat[]>): Finding[] {
  if (scene.snapshot.nodes.length === 0) return hooksWithoutNodes(scene);
  return [
    ...[...seating].flatMap(([actor, seats]) =>
      actor.object.kind === 'DaemonSet' ? blockedDaemons(actor, seats, scene) : tooManyReplicas(actor, seats),
    ),
    ...nodesLeftOut(scene, seating),
    ...silentNodes(scene),
  ];
}
