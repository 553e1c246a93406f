import { randomBytes } from 'node:crypto';
import { applyPolicy } from '../checks/policy.ts';
import { textAt } from '../common/data.ts';
import { count } from '../common/text.ts';
import { joinVerdicts } from '../common/verdicts.ts';
import { clientPod, type ProbeSettings, probeNamespace, probeService, serverPod } from '../diagnosis/traffic/probes.ts';
import { checksIn, type Server } from '../diagnosis/traffic/results.ts';
import { sampleNodes, takesProbes, withPeers } from '../diagnosis/traffic/sample.ts';
import { verdictOn } from '../diagnosis/traffic/verdict.ts';
import { factsOf } from '../kube/facts.ts';
import { nameNodes } from '../kube/nodes.ts';
import { DNS_SERVICES, findNamed } from '../kube/snapshot/parts.ts';
import { isTrue, refOf } from '../manifests/objects.ts';
import type { Draft, Pod, Policy, Problem, Snapshot, TrafficCheck, Verification } from '../model/index.ts';
import type { Session } from './api.ts';
import { readSnapshot } from './snapshot.ts';
import { awaitProbes, removeProbeNamespace, startPod, sweep } from './verify/probes.ts';

const DEFAULT_IMAGE = 'busybox:1.37';
const DEFAULT_SAMPLE = 6;

export interface VerifyOptions {
  /** Needs nothing beyond busybox. */
  image?: string;
  /** The most nodes to probe. */
  sample?: number;
  policy: Policy;
}

const serves = ({ status }: Pod): boolean => status?.phase === 'Running' && Boolean(status.podIP);
const hasFinished = ({ status }: Pod): boolean => status?.containerStatuses?.[0]?.state?.terminated !== undefined;

async function probe(
  tools: Session,
  settings: ProbeSettings,
  nodes: string[],
  snapshot: Snapshot,
): Promise<{ checks: TrafficCheck[] } & Draft> {
  const { cluster, runtime } = tools;
  const dns = DNS_SERVICES.some(({ namespace, name }) => findNamed(snapshot.services, namespace, name));
  // Cluster DNS is itself reached at a service address.
  const expectService = factsOf(snapshot).kubeProxy !== false || dns;

  runtime.progress.waiting(`Starting probes on ${count(nodes.length, 'node')}`);
  await cluster.apply(probeNamespace(settings.namespace));
  await cluster.apply(probeService(settings));
  const service = textAt(await cluster.get(refOf(probeService(settings))), 'spec', 'clusterIP');
  await Promise.all(nodes.map((node, index) => startPod(tools, serverPod(settings, index, node))));
  const started = await awaitProbes(tools, { ...settings, role: 'server', expected: nodes.length }, serves);
  const servers: Server[] = started.done.map(({ spec, status }) => ({
    node: spec?.nodeName ?? '',
    address: status?.podIP ?? '',
  }));

  runtime.progress.waiting('Sending traffic');
  await Promise.all(
    servers.map(({ node }, index) => {
      const addresses = withPeers(servers, index).map(({ address }) => address);
      return startPod(tools, clientPod(settings, index, node, { addresses, service, expectService, dns }));
    }),
  );
  const finished = await awaitProbes(tools, { ...settings, role: 'client', expected: servers.length }, hasFinished);
  const checks = finished.done.flatMap(({ spec, status }) => {
    const report = status?.containerStatuses?.[0]?.state?.terminated?.message ?? '';
    const index = servers.findIndex(({ node }) => node === spec?.nodeName);
    return checksIn(report, withPeers(servers, index), { service: expectService ? 'expected' : 'possible', dns });
  });
  return { checks, ...joinVerdicts<Problem>(started, finished, verdictOn(checks)) };
}

function coverage({ nodes }: Snapshot, sampled: string[]): Draft {
  const unready = nodes.filter((node) => takesProbes(node) && !isTrue(node, 'Ready'));
  const hint = 'Run `cnistrap doctor`.';
  if (sampled.length === 0) {
    const message = 'No node is Ready, so there is nowhere to start a probe.';
    return { findings: [{ rule: 'node-not-ready', message, hint }], notChecked: [] };
  }
  const message = `No probe can start on ${nameNodes(unready)}: NotReady.`;
  return {
    findings: unready.length > 0 ? [{ rule: 'node-not-ready', severity: 'warning', message, hint }] : [],
    notChecked: sampled.length === 1 ? [{ rule: 'cross-node-traffic', reason: 'Only one node was probed.' }] : [],
  };
}

/** Proves with short-lived pods that traffic flows, and removes them whatever happens. */
export async function verify({
  image = DEFAULT_IMAGE,
  sample = DEFAULT_SAMPLE,
  policy,
  ...tools
}: Session & VerifyOptions): Promise<Verification> {
  const snapshot = await readSnapshot(tools.cluster, '');
  const nodes = sampleNodes(snapshot.nodes, sample);
  const scope = { nodes, totalNodes: snapshot.nodes.length };
  if (nodes.length === 0) return { ...applyPolicy(coverage(snapshot, nodes), policy), ...scope, checks: [] };

  await sweep(tools, snapshot.namespaces);
  const settings = { namespace: `cnistrap-verify-${randomBytes(3).toString('hex')}`, image };
  const probed = await probe(tools, settings, nodes, snapshot).catch(async (error: unknown) => {
    await removeProbeNamespace(tools, settings.namespace);
    throw error;
  });
  const leftovers = await removeProbeNamespace(tools, settings.namespace);
  return {
    ...applyPolicy(joinVerdicts<Problem>(probed, coverage(snapshot, nodes), { findings: leftovers }), policy),
    ...scope,
    checks: probed.checks,
  };
}
