import { describe, expect, it } from 'vitest';
import { redact } from '../../../src/common/secrets.ts';
import { causesOf, explain } from '../../../src/diagnosis/causes/causes.ts';
import { rolesAmong } from '../../../src/diagnosis/causes/scope.ts';
import { sampleNodes } from '../../../src/diagnosis/probes/sample.ts';
import { snapshotOf } from '../../../src/kube/snapshot/parts.ts';
import { plugins } from '../../../src/plugins/registry.ts';
import { CNI_FOLDER, kubeProxy, node, ON_HOST, object, workload } from './builders.ts';

const agent = workload('DaemonSet', 'net/netlet', { ...ON_HOST, ...CNI_FOLDER });
const pod = (nodeName, status) => object('v1', 'Pod', `net/on-${nodeName}`, { spec: { nodeName }, status });
const crashing = {
  phase: 'Running',
  containerStatuses: [
    {
      name: 'main',
      restartCount: 4,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { exitCode: 1, reason: 'Error' } },
    },
  ],
};
const causes = (nodes, watched) =>
  causesOf(
    { now: 0, snapshot: snapshotOf(nodes, ''), watched, events: [], statuses: [], releases: [], paused: false },
    plugins,
  );

it('folds 500 nodes with one cause into one line, and drops what merely follows from it', () => {
  const nodes = Array.from({ length: 500 }, (_, index) => node(`n${index}`));
  const waiting = {
    phase: 'Pending',
    conditions: [{ type: 'PodScheduled', status: 'False', message: 'untolerated taint' }],
  };
  const found = causes(nodes, [
    { workload: workload('Deployment', 'net/ui'), role: 'support', pods: [pod(undefined, waiting)] },
    { workload: agent, role: 'agent', pods: nodes.map(({ metadata }) => pod(metadata.name, crashing)) },
  ]);
  expect(found.map(({ message }) => message)).toEqual([
    'DaemonSet/net/netlet keeps failing in its container main on 500 nodes (n0, n1, n10 and 497 more).',
  ]);
});

it('sees a crash loop between two crashes, and no longer once the container has outlived them', () => {
  const at = (seconds) => new Date(seconds * 1000).toISOString();
  const rules = (startedAt) => {
    const lastState = { terminated: { exitCode: 1, startedAt: at(-400), finishedAt: at(-370) } };
    const containerStatuses = [
      { name: 'main', ready: true, restartCount: 5, lastState, state: { running: { startedAt } } },
    ];
    const pods = [pod('n1', { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }], containerStatuses })];
    return causes([node('n1', { ready: true })], [{ workload: agent, role: 'agent', pods }]).map(({ rule }) => rule);
  };
  expect([rules(at(-10)), rules(at(-100))]).toEqual([['crash-loop'], []]);
});

it('blames a silent kubelet, not the pods on its node', () => {
  const silent = node('n1', { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } });
  expect(causes([silent], [{ workload: agent, role: 'agent', pods: [pod('n1', crashing)] }])).toMatchObject([
    { rule: 'node-unreachable' },
  ]);
});

it.each([
  ['open /proc/sys/net/bridge/bridge-nf-call-iptables: no such file or directory', /modprobe br_netfilter/],
  ['Error registering network: failed to acquire lease: node "n1" pod cidr not assigned', /--allocate-node-cidrs/],
  ['Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: i/o timeout', /kube-proxy/],
  ['dial tcp: lookup api.example on 10.96.0.10:53: read udp: i/o timeout', /dnsPolicy/],
  ['level=info msg="Still waiting for Cilium Operator to register the following CRDs"', /cilium-operator/],
])('knows what %j means, even some way up the log', (line, hint) => {
  const [cause] = causes([node('n1')], [{ workload: agent, role: 'agent', pods: [pod('n1', crashing)] }]);
  const finding = explain(cause, [line, ...'abcdefgh'].join('\n'), plugins);
  expect(finding.hint).toMatch(hint);
  expect(finding.evidence).toContain(`log: ${line}`);
});

it("picks the plugin's workloads out of a shared namespace", () => {
  const of = (release) => ({ metadata: { annotations: { 'meta.helm.sh/release-name': release } } });
  const all = [
    workload('DaemonSet', 'kube-system/cilium', {}, of('net')),
    workload('Deployment', 'kube-system/cilium-operator', {}, of('net')),
    workload('Deployment', 'kube-system/hubble-ui', {}, of('net')),
    workload('Deployment', 'kube-system/metrics-server', {}, of('metrics')),
    kubeProxy,
  ];
  const roles = rolesAmong(all, plugins, { targets: [] });
  expect(all.map((each) => roles.get(each))).toEqual(['agent', 'bootstrap', 'support', undefined, 'support']);
});

describe('redaction', () => {
  it.each([
    'password=hunter22 next',
    '{"apiKey": "hunter22"}',
    'ETCD_TOKEN: hunter22',
    'run --join-token hunter22',
    'Authorization: Bearer hunter22',
    'GET https://me:hunter22@registry.example/v2',
    'jwt eyJhunter22abc.def.ghi',
    '-----BEGIN PRIVATE KEY-----\nhunter22\n-----END PRIVATE KEY-----',
  ])('hides the secret in %j', (text) => {
    expect(redact(text)).not.toContain('hunter22');
  });

  it('leaves ordinary complaints readable', () => {
    for (const text of ['secret "join" not found', 'dial tcp 10.96.0.1:443: i/o timeout'])
      expect(redact(text)).toBe(text);
  });
});

it('samples Ready Linux nodes from every zone', () => {
  const zoned = (name, zone, more = {}) =>
    node(name, { ready: true, labels: { 'topology.kubernetes.io/zone': zone, ...more } });
  const many = Array.from({ length: 5000 }, (_, index) => zoned(`a${index}`, 'a'));
  const sample = sampleNodes(
    [...many, zoned('b1', 'b'), zoned('c1', 'c', { 'kubernetes.io/os': 'windows' }), node('down')],
    4,
  );
  expect(sample).toEqual(['a0', 'a1250', 'a2500', 'b1']);
});
