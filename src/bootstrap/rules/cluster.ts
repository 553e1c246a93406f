import type { Finding, NotChecked } from '../../model/findings.ts';
import { conditionOf, idOf } from '../../model/objects.ts';
import { isKnown } from '../../model/plugin.ts';
import type { SnapshotPart } from '../../model/snapshot.ts';
import { lineOf } from '../../profiles/served-versions.ts';
import { backendState, liveGates, servedBy, unavailableApis } from '../graph/admission-needs.ts';
import { podWrites, releaseWrites } from '../graph/requests.ts';
import type { Scene } from '../scene.ts';
import { PARTS } from '../snapshot/parts.ts';
import { intercepts } from '../webhooks.ts';

const minorOf = (version: string | undefined): number => Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1]);

function untestedKubernetes({ plugin, version, facts }: Scene): Finding[] {
  const { min: lowest, max: highest } = (version && lineOf(plugin.configuration, version)?.kubernetes) || {};
  const minor = minorOf(facts.kubernetesVersion);
  if (!(minor < minorOf(lowest) || minor > minorOf(highest))) return [];
  const message = `${plugin.title} ${version} is tested on Kubernetes ${lowest} to ${highest}, and this cluster runs 1.${minor}.`;
  return [
    { rule: 'kubernetes-untested', severity: 'warning', message, hint: 'It may well work; --version chooses another.' },
  ];
}

/** Known plugins have rules of their own for this; of any other it is not known whether it needs the ranges. */
function noPodRange({ plugin, facts, snapshot, chained, agentRuns }: Scene): Finding[] {
  const none =
    snapshot.nodes.length > 0 && Object.values(facts.nodePodCidrs ?? {}).every((ranges) => ranges.length === 0);
  if (!none || facts.podCidrs?.length !== 0 || chained || agentRuns || isKnown(plugin)) return [];
  const message = 'The cluster declares no pod range and gives its nodes none, which many network plugins need.';
  const hint =
    'Unless this one hands out its own addresses, run the controller manager with --allocate-node-cidrs and --cluster-cidr.';
  return [{ rule: 'no-pod-range', severity: 'warning', message, hint }];
}

function brokenDiscovery({ snapshot, objects }: Scene): Finding[] {
  return unavailableApis(snapshot)
    .filter((apiService) => !servedBy(apiService, objects))
    .map((apiService) => ({
      rule: 'api-service-unavailable',
      severity: 'warning',
      object: idOf(apiService),
      message: `${idOf(apiService)} is not available (${conditionOf(apiService, 'Available')?.reason}). A program that lists every API may fail on it.`,
      hint: 'It should recover with the network. Delete it if it is a leftover, or if an operator crashes on it.',
    }));
}

export function clusterFindings(scene: Scene): Finding[] {
  return [...untestedKubernetes(scene), ...noPodRange(scene), ...brokenDiscovery(scene)];
}

const READS: [rule: string, parts: SnapshotPart[]][] = [
  ['pod-unschedulable', ['nodes']],
  ['pod-security', ['namespaces']],
  ['other-plugin', ['daemonSets']],
  ['api-service-address', ['daemonSets']],
  ['host-port-taken', ['pods', 'daemonSets']],
  ['webhook-unreachable', ['validatingWebhooks', 'mutatingWebhooks', 'services', 'endpointSlices']],
  ['api-service-unavailable', ['apiServices']],
];

export function blindSpots(scene: Scene): NotChecked[] {
  const { snapshot, actors } = scene;
  const unread = READS.flatMap(([rule, parts]) => {
    const kinds = parts.filter((part) => snapshot.unread.includes(part)).map((part) => PARTS[part].type.kind);
    return kinds.length > 0 ? { rule, reason: `No ${kinds.join(' or ')} could be read.` } : [];
  });
  const writes = [...releaseWrites(scene), ...actors.flatMap((actor) => podWrites(actor, scene))];
  const outside = liveGates(snapshot)
    .filter((gate) => !gate.service || backendState(gate.service, snapshot) === 'unknown')
    .filter((gate) => writes.some((write) => intercepts(gate, write)))
    .map(({ name }) => ({
      rule: 'webhook-unreachable',
      reason: `Whether webhook ${name} answers cannot be seen from the API.`,
    }));
  const assumed = actors
    .filter(({ origin }) => origin === 'assumed')
    .map(({ id }) => ({
      rule: 'pod-unschedulable',
      reason: `The chart does not hold ${id}, which is taken to run on every node.`,
    }));
  const nodes =
    snapshot.nodes.length === 0 ? [{ rule: 'pod-unschedulable', reason: 'The cluster has no nodes yet.' }] : [];
  const listeners = { rule: 'host-port-taken', reason: 'A port that no pod declares cannot be seen from the API.' };
  return [...unread, ...outside, ...assumed, ...nodes, listeners];
}
