import { replicasOf } from '../../manifests/workloads.ts';
import { isNamedBy } from '../../model/objects.ts';
import type { Actor, Scene } from '../scene.ts';
import type { Seat } from '../seating.ts';
import { DNS_SERVICES, endpointsOf } from '../snapshot/parts.ts';
import { apiServiceNeeds, type Backdrop, podSecurityNeeds, webhookNeeds } from './admission-needs.ts';
import { apiNeeds, type ClusterServices } from './api-needs.ts';
import { preHookNeeds } from './hook-needs.ts';
import { type Place, placesOf } from './places.ts';
import { nodeWrites, podWrites, releaseWrites } from './requests.ts';
import { schedulingNeeds } from './scheduling-needs.ts';
import { doubt, type Need, type Step } from './steps.ts';

/** One step of a workload: an agent has one for each place that it can run at, anything else has one in all. */
interface Part {
  actor: Actor;
  step: Step;
  seats: Seat[];
  place?: Place;
}

interface Stage extends Backdrop {
  scene: Scene;
  release: Step;
  services: ClusterServices;
  placeOf(seat: Seat): Place;
}

function partsOf(actor: Actor, seats: Seat[], places: Place[]): Part[] {
  const kind = actor.origin.endsWith('-hook') ? 'hook' : 'workload';
  const label = kind === 'hook' ? `hook ${actor.id}` : actor.id;
  const served = actor.isAgent ? places.filter(({ indexes }) => seats[indexes[0] ?? 0]?.stage) : [];
  if (served.length === 0) return [{ actor, seats, step: { id: actor.id, kind, label, needs: [] } }];
  return served.map((place, number) => ({
    actor,
    place,
    seats: place.indexes.flatMap((index) => seats[index] ?? []),
    step: {
      kind,
      needs: [],
      ...(served.length === 1
        ? { id: actor.id, label }
        : { id: `${actor.id}#${number}`, label: `${label} on ${place.name}` }),
    },
  }));
}

function servicesOf(
  { plugin, rendering, facts, snapshot, agentRuns, chained }: Scene,
  networks: Step[],
): ClusterServices {
  const dns: Step = {
    id: 'dns',
    kind: 'service',
    label: 'cluster DNS',
    given: DNS_SERVICES.some((service) => endpointsOf(snapshot.endpointSlices, service).some(({ ready }) => ready)),
    needs: [{ anyOf: networks, reason: 'its pods are on the pod network' }],
  };
  const given = facts.kubeProxy !== false || chained || (agentRuns && plugin.bootstrap.replacesKubeProxy?.(rendering));
  const needs = [{ anyOf: networks, reason: `there is no kube-proxy, so ${plugin.title} implements them` }];
  const addresses: Step = { id: 'service-addresses', kind: 'service', label: 'service addresses', given, needs };
  return { dns, addresses: given || plugin.bootstrap.replacesKubeProxy?.(rendering) ? addresses : undefined };
}

function waitsFor(actors: Actor[], reason: string, { stepsOf }: Stage): Need[] {
  return actors.map((actor) => ({ anyOf: stepsOf(actor), reason }));
}

function creationNeeds(actor: Actor, stage: Stage): Need[] {
  const { scene, release } = stage;
  if (actor.origin === 'pre-hook') return preHookNeeds(actor, release, scene);
  const byHelm = [
    { anyOf: [release], reason: actor.origin === 'post-hook' ? 'Helm runs it afterwards' : 'Helm creates it' },
  ];
  if (actor.origin === 'release' || actor.origin === 'post-hook') return byHelm;
  const { operator } = scene.profile;
  const makers = scene.actors.filter(
    ({ origin, isTarget, object }) => origin === 'release' && (operator ? isNamedBy(object, operator) : isTarget),
  );
  return makers.length > 0 ? waitsFor(makers, 'the operator creates it', stage) : byHelm;
}

function workloadNeeds({ actor, seats }: Part, stage: Stage): Need[] {
  const { scene } = stage;
  const noNodes = scene.snapshot.nodes.length === 0;
  const optional = !actor.essential;
  const forerunners = scene.actors.filter(
    ({ object }) => actor.isAgent && scene.plugin.bootstrap.precedesAgent?.(object),
  );
  // What already runs needs no new pod unless the release changes it, and has evidently found the API server.
  const running = scene.agentRuns && !actor.origin.endsWith('-hook');
  return [
    ...creationNeeds(actor, stage),
    ...scaledDown(actor),
    ...doubt(podSecurityNeeds(actor, scene), optional),
    ...doubt(
      webhookNeeds(podWrites(actor, scene), actor.origin !== 'pre-hook', stage, scene),
      optional || running || noNodes,
    ),
    ...doubt(schedulingNeeds(actor, seats, stage.placeOf, scene), optional || noNodes),
    ...doubt(apiNeeds(actor, stage.services, scene), running || noNodes),
    ...waitsFor(forerunners, 'it does not start without it', stage),
  ];
}

function scaledDown({ id, object, essential, values }: Actor): Need[] {
  if (!essential || replicasOf(object) !== 0) return [];
  const hint = `Give it at least one replica${values.replicas ? ` in ${values.replicas}` : ''}.`;
  return [
    { problem: { rule: 'no-replicas', object: id, path: values.replicas, message: `${id} has no replicas.`, hint } },
  ];
}

function linkPlace(place: Place, parts: Part[], stage: Stage): void {
  const { scene } = stage;
  const agents = parts.filter((part) => part.place === place).map(({ step }) => step);
  const message = `Only ${place.name} would do for a pod that needs the network, and the agent does not run there.`;
  const problem = { rule: 'node-without-agent', message, hint: "Widen the agent's node selector and tolerations." };
  const nowhere = !parts.some((part) => part.place);
  // An agent that fits no node at all is the cause, and says so itself.
  const anyOf = nowhere ? parts.filter(({ actor }) => actor.isAgent).map(({ step }) => step) : agents;
  const agentNeed = (reason: string): Need => (anyOf.length > 0 ? { anyOf, reason } : { problem });
  const helpers = scene.actors.filter(({ object }) => scene.plugin.bootstrap.servesAgent?.(object));
  place.ready.needs.push(
    agentNeed('it writes the CNI config'),
    ...doubt(webhookNeeds(nodeWrites(scene.snapshot), true, stage, scene), scene.snapshot.nodes.length === 0),
  );
  place.network.needs.push(
    place.ready.given
      ? agentNeed('it sets the network up')
      : { anyOf: [place.ready], reason: 'the kubelet starts no pod on it until then' },
    ...waitsFor(helpers, 'the agent does not work without it', stage),
  );
}

/** Every step of a bootstrap with what it needs. Returns those that have to happen. */
export function buildSteps(scene: Scene, seating: Map<Actor, Seat[]>): Step[] {
  const places = placesOf(scene, seating);
  const parts = scene.actors.flatMap((actor) => partsOf(actor, seating.get(actor) ?? [], places));
  const anySeats = seating.values().next().value ?? [];
  const placeByNode = new Map(places.flatMap((place) => place.indexes.map((index) => [anySeats[index]?.node, place])));
  const networks = places.map(({ network }) => network);
  const release: Step = {
    id: 'release',
    kind: 'release',
    label: `Helm creating the objects of ${scene.release}`,
    needs: [],
  };
  const stage: Stage = {
    scene,
    release,
    networks,
    services: servicesOf(scene, networks),
    stepsOf: (actor) => parts.filter((part) => part.actor === actor).map(({ step }) => step),
    placeOf: ({ node }) => placeByNode.get(node) as Place,
  };

  const preHooks = scene.actors.filter(({ origin, essential }) => origin === 'pre-hook' && essential);
  release.needs.push(
    ...waitsFor(preHooks, 'Helm waits for it first', stage),
    ...webhookNeeds(releaseWrites(scene), false, stage, scene),
    ...apiServiceNeeds(scene),
  );
  for (const part of parts) part.step.needs.push(...workloadNeeds(part, stage));
  for (const place of places) linkPlace(place, parts, stage);

  const served = places.filter((place) => parts.some((part) => part.place === place));
  return [...served.map(({ network }) => network), release, ...parts.map(({ step }) => step)];
}
