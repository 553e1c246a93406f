import { groupBy } from '../../model/collections.ts';
import type { Problem } from '../../model/errors.ts';
import { nameNodes } from '../../model/pods.ts';
import { count } from '../../model/text.ts';
import { formatPort } from '../host-ports.ts';
import type { Actor, Scene } from '../scene.ts';
import type { Seat } from '../seating.ts';
import { CORDON, formatTaint } from '../taints.ts';
import type { Place } from './places.ts';
import { type Fix, FixCost, type Need } from './steps.ts';

/** A cloud controller or the kubelet lifts these by itself. */
const SELF_LIFTING = /^node\.cloudprovider\.kubernetes\.io\/uninitialized$|^node\.kubernetes\.io\/\w+-pressure$/;

const inValues = (path: string | undefined): string => path ?? "the chart's values";

function objectionOf({ lasting: { unselected, taints, clash } }: Seat): string {
  if (unselected) return 'outside its node selector or affinity';
  if (clash && taints.length === 0) return `host port ${formatPort(clash.port)} is taken`;
  return taints.every(({ key }) => key === CORDON) ? 'cordoned' : `tainted ${taints.map(formatTaint).join(', ')}`;
}

/** The scheduler's objections, each with the nodes that it holds for. */
export function summariseObjections(seats: readonly Seat[]): string[] {
  const byObjection = [...groupBy(seats, objectionOf)].slice(0, 5);
  return byObjection.map(([objection, alike]) => `${nameNodes(alike.map(({ node }) => node))}: ${objection}`);
}

function distance({ lasting: { unselected, taints, clash } }: Seat): number {
  return Number(unselected) * 100 + Number(Boolean(clash)) * 10 + taints.length;
}

function cureFor({ id, values }: Actor, { node, lasting: { unselected, taints, clash } }: Seat): Fix {
  const { name } = node.metadata;
  if (unselected) {
    const hint = `Label a node to match, or change the selector or affinity of ${id} in ${inValues(values.nodeSelector)}.`;
    return { hint, path: values.nodeSelector };
  }
  if (clash) return { hint: `Move ${id} or ${clash.owner} off port ${formatPort(clash.port)}.` };
  if (taints.some(({ key }) => key === CORDON)) return { hint: `Run \`kubectl uncordon ${name}\`.` };
  const list = taints.map(formatTaint).join(', ');
  return {
    hint: `Tolerate ${list} in ${inValues(values.tolerations)}, or take that off node ${name}.`,
    path: values.tolerations,
  };
}

/** Why a workload fits none of these nodes, and the least that would change that. */
export function unschedulable(actor: Actor, seats: readonly Seat[]): Problem {
  const nearest = seats.reduce((best, seat) => (distance(seat) < distance(best) ? seat : best));
  const objections = summariseObjections(seats);
  const message = `${actor.id} fits none of ${count(seats.length, 'node')} (${objections.join('; ')}).`;
  const problem = { object: actor.id, message, ...cureFor(actor, nearest) };
  return nearest.lasting.clash ? { rule: 'host-port-taken', ...problem } : { rule: 'pod-unschedulable', ...problem };
}

function earlyStartFix({ id, object, spec, origin, values }: Actor, seat: Seat, helmMajor: number): Fix {
  const tolerate = seat.passing.map(formatTaint).join(', ');
  const changes = [
    spec.hostNetwork !== true && `set ${values.hostNetwork ?? 'hostNetwork'} to true`,
    tolerate && `tolerate ${tolerate}${values.tolerations ? ` in ${values.tolerations}` : ''}`,
  ];
  const byHand = `For ${id}, ${changes.filter(Boolean).join(' and ')}`;
  const path = (spec.hostNetwork !== true && values.hostNetwork) || values.tolerations;
  if (origin === 'made')
    return { object: id, path, hint: `${byHand}: the operator makes this pod, so no post-renderer sees it.` };
  const target = `--target ${object.kind}/${object.metadata.name}`;
  if (origin === 'release' || helmMajor >= 4)
    return { object: id, path, hint: `Add ${target}, so that it is patched. Or: ${byHand}.` };
  return {
    object: id,
    path,
    hint: `${byHand}. Helm 3 hides hooks from post-renderers; under Helm 4, ${target} does it.`,
  };
}

function mayYetFit({ origin }: Actor, { lasting: { unselected, clash, taints } }: Seat, { agentRuns }: Scene): boolean {
  // A cordon does not remove the pod that runs there now.
  const stays = agentRuns && !origin.endsWith('-hook');
  return !unselected && !clash && taints.every(({ key }) => SELF_LIFTING.test(key) || (stays && key === CORDON));
}

/** What a workload waits for before one of these seats can take it. `placeOf` goes by the seat's node. */
export function schedulingNeeds(actor: Actor, seats: Seat[], placeOf: (seat: Seat) => Place, scene: Scene): Need[] {
  const usable = seats.filter(({ stage }) => stage);
  const [first] = usable;
  if (!first) {
    return [{ problem: unschedulable(actor, seats), doubtful: seats.some((seat) => mayYetFit(actor, seat, scene)) }];
  }
  if (usable.some(({ stage }) => stage === 'now')) return [];
  const anyOf = [...new Set(usable.map((seat) => placeOf(seat)[seat.stage === 'ready' ? 'ready' : 'network']))];
  const reason =
    actor.spec.hostNetwork === true
      ? `it does not tolerate ${first.passing.map(formatTaint).join(', ')}`
      : 'it is not on the host network';
  const cost = actor.origin === 'made' ? FixCost.oneValue : FixCost.podSpec;
  return [{ anyOf, reason, fix: { ...earlyStartFix(actor, first, scene.helmMajor), cost } }];
}
