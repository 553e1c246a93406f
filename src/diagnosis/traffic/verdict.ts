import { someOf } from '../../common/text.ts';
import type { CheckKind, Draft, NotChecked, Problem, RuleName, TrafficCheck } from '../../model/index.ts';

export function nameOfCheck({ kind, from, to }: TrafficCheck): string {
  return `${kind}: ${from}${to && to !== from ? ` -> ${to}` : ''}`;
}

interface Meaning {
  rule: RuleName;
  failed(where: string): string;
  hint: string;
  skipped?: string;
}

const MEANINGS: Record<CheckKind, Meaning> = {
  'same-node': {
    rule: 'same-node-traffic',
    failed: (where) => `Pods on the same node cannot reach each other on ${where}.`,
    hint: "Run `cnistrap doctor`, and look for a cluster-wide policy or a firewall that drops the node's forwarded traffic.",
  },
  'cross-node': {
    rule: 'cross-node-traffic',
    failed: (where) => `Pods cannot reach each other across nodes: ${where}.`,
    hint: "Check the routes to each other's pod range on both nodes, and that the firewall lets the plugin's tunnel or BGP pass.",
  },
  'full-size-packet': {
    rule: 'full-size-packet',
    failed: (where) => `Small packets pass between nodes, but full-size ones do not pass whole: ${where}.`,
    hint: "Lower the pods' MTU to that of the path between the nodes, less the tunnel's overhead.",
    skipped: 'Ping gets no answer, so packet sizes cannot be tried.',
  },
  service: {
    rule: 'service-traffic',
    failed: (where) => `A service address does not answer pods on ${where}.`,
    hint: 'Check kube-proxy, or what replaces it, on those nodes.',
    skipped: 'The cluster has no kube-proxy, and nothing else answers for service addresses.',
  },
  dns: {
    rule: 'cluster-dns',
    failed: (where) => `Cluster DNS does not resolve a service's name for pods on ${where}.`,
    hint: "Check the DNS pods, and the kubelet's clusterDNS address.",
    skipped: 'The cluster has no DNS service.',
  },
};

function nodesOf({ kind, from, to, detail }: TrafficCheck): string {
  if (kind !== 'cross-node' && kind !== 'full-size-packet') return from;
  return `from ${from} to ${to}${detail ? ` (${detail})` : ''}`;
}

export function trafficFinding(kind: CheckKind, failed: readonly TrafficCheck[]): Problem {
  const { rule, hint, failed: describe } = MEANINGS[kind];
  return { rule, message: describe(someOf(failed.map(nodesOf), 6)), hint };
}

/** One finding for each kind of check that failed anywhere. */
export function verdictOn(checks: readonly TrafficCheck[]): Draft {
  const findings: Problem[] = [];
  const notChecked: NotChecked[] = [];
  for (const [kind, { rule, skipped }] of Object.entries(MEANINGS)) {
    const ofKind = checks.filter((check) => check.kind === kind);
    const failed = ofKind.filter(({ outcome }) => outcome === 'failed');
    if (failed.length > 0) findings.push(trafficFinding(kind as CheckKind, failed));
    if (skipped && ofKind.some(({ outcome }) => outcome === 'skipped')) notChecked.push({ rule, reason: skipped });
  }
  return { findings, notChecked };
}
