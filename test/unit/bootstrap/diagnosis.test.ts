import { describe, expect, it } from 'vitest';
import { adviceOf, cite } from '../../../src/common/advice.ts';
import { redact } from '../../../src/common/secrets.ts';
import { causesOf, explain, rankAndFold } from '../../../src/diagnosis/causes/causes.ts';
import { rolesAmong } from '../../../src/diagnosis/causes/scope.ts';
import { slimPod } from '../../../src/diagnosis/causes/slim.ts';
import { snapshotOf } from '../../../src/kube/snapshot/parts.ts';
import { calicoNetwork } from '../../../src/plugins/calico/network.ts';
import { ciliumNetwork } from '../../../src/plugins/cilium/network.ts';
import { flannelNetwork } from '../../../src/plugins/flannel/network.ts';
import { signsFor } from '../../../src/plugins/networks.ts';
import { plugins } from '../../../src/plugins/registry.ts';
import { sampleNodes } from '../../../src/probes/sample.ts';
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
const path = {
  name: 'VXLAN',
  podCidrs: [],
  passages: [],
  kernel: [],
  cni: { binDir: '/opt/cni/bin', binValue: 'binDir' },
};
const unranked = (nodes, watched, statuses = []) =>
  causesOf(
    { now: 0, snapshot: snapshotOf(nodes, ''), watched, events: [], statuses, releases: [], paused: false },
    plugins,
    path,
  );
const causes = (...args) => rankAndFold(unranked(...args));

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

describe('a pod that the network works without', () => {
  const degraded = { type: 'Degraded', status: 'True', reason: 'PodFailure', message: 'running but not ready' };
  const report = object('operator.tigera.io/v1', 'TigeraStatus', 'apiserver', { status: { conditions: [degraded] } });
  const ready = pod('n1', { conditions: [{ type: 'Ready', status: 'True' }] });
  const DNS = { 'k8s-app': 'kube-dns' };
  const judged = (seconds, { restartCount = 0, role = 'support', spec = {}, labels = {}, others = [] } = {}) => {
    const state = { running: { startedAt: new Date(-seconds * 1000).toISOString() } };
    const unready = object('v1', 'Pod', 'net/api-1', {
      spec: { nodeName: 'n1', containers: [{ name: 'main', readinessProbe: { periodSeconds: 60 } }] },
      status: { phase: 'Running', containerStatuses: [{ name: 'main', ready: false, restartCount, state }] },
    });
    const deployment = workload('Deployment', 'net/api', spec);
    deployment.spec.template.metadata = { labels };
    const watched = [
      { workload: agent, role: 'agent', pods: [ready] },
      { workload: deployment, role, pods: [slimPod(unready), ...others] },
    ];
    return causes([node('n1', { ready: true })], watched, [report]).map(({ rule, severity }) => [rule, severity]);
  };

  it('is no fault before its second probe, and neither is what the operator says of it', () => {
    expect(judged(70)).toEqual([['optional-not-ready', 'info']]);
  });

  it('may be one of cluster DNS, once another answers', () => {
    expect(judged(5, { labels: DNS, others: [ready] })).toEqual([['optional-not-ready', 'info']]);
  });

  it.each([
    ['if cluster DNS has no other', 5, { labels: DNS }],
    ['after that probe', 130, {}],
    ['once it has been restarted', 5, { restartCount: 1 }],
    ['on the host network', 5, { spec: ON_HOST }],
    ['if the network does need it', 5, { role: 'bootstrap' }],
  ])('is a fault %s', (_, seconds, differences) => {
    expect(judged(seconds, differences)).toEqual([['pod-not-ready', 'error']]);
  });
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

const degraded = (name, message) =>
  object('operator.tigera.io/v1', 'TigeraStatus', name, {
    status: { conditions: [{ type: 'Degraded', status: 'True', reason: 'ResourceNotReady', message }] },
  });

it('T18: nobody is told to wait for an API server that is switched off', () => {
  const waiting = ['tiers', 'goldmane'].map((name) => degraded(name, 'Calico API server is unavailable'));
  const hints = (...more) =>
    unranked([node('n1', { ready: true })], [], [...waiting, ...more])
      .filter(({ rule }) => rule === 'operator-degraded')
      .map(({ hint }) => hint);
  expect(hints()).toEqual(['Nothing is needed.', 'Nothing is needed.']);
  expect(hints(object('operator.tigera.io/v1', 'TigeraStatus', 'apiserver'))).toContain('Wait for what it names.');
});

it('G7: components that only wait for another are folded under the cause', () => {
  const found = causes(
    [node('n1')],
    [{ workload: agent, role: 'agent', pods: [pod('n1', crashing)] }],
    ['goldmane', 'whisker'].map((name) => degraded(name, 'Waiting for Tigera API server to be ready')),
  );
  expect(found.map(({ rule }) => rule)).toEqual(['crash-loop']);
  expect(found[0].evidence.join('\n')).toMatch(/as a consequence: .*goldmane.*\nas a consequence: .*whisker/);
});

describe('a replayed message', () => {
  const facts = { kubeProxy: true, serviceCidrs: ['10.96.0.0/12'], podCidrs: ['10.244.0.0/16'] };
  function explained(network, lines, more = {}) {
    const [cause] = unranked([node('n1')], [{ workload: agent, role: 'agent', pods: [pod('n1', crashing)] }]);
    const circumstances = { facts, path, controllersReady: true, restart: cite('RESTART'), ...more };
    return explain(cause, lines.join('\n'), signsFor([network]), circumstances, []);
  }
  const NETWORKS = { calico: calicoNetwork, flannel: flannelNetwork, cilium: ciliumNetwork };

  it.each([
    ['E1', 'calico', 'error getting ClusterInformation: connection is unauthorized: Unauthorized', /token.*RESTART/],
    [
      'E2',
      'calico',
      'failed to request IPv4 addresses: Assigned 0 out of 1 requested IPv4 addresses',
      /pool is full.*leaked/,
    ],
    [
      'E4',
      'calico',
      'failed to find plugin "calico" in path [/var/lib/rancher/bin]',
      /\/opt\/cni\/bin. Set binDir to \/var\/lib\/rancher\/bin/,
    ],
    ['E5', 'calico', 'plugin type="cilium-cni" failed (add): unable to connect to Cilium daemon', /05-cilium.conflist/],
    ['E6', 'calico', 'error getting ClusterInformation: Get "https://10.96.0.1:443/apis": Forbidden', /NO_PROXY/],
    [
      'E8',
      'calico',
      "Calico node 'n2' is already using the IPv4 address 10.0.2.15.",
      /10.0.2.15, which node n2 has too/,
    ],
    [
      'E10',
      'flannel',
      'Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: i/o timeout',
      /kube-proxy runs, so check/,
    ],
    [
      'E17',
      'cilium',
      'level=info msg="Still waiting for Cilium Operator to register the following CRDs"',
      /rollout restart deployment cilium-operator/,
    ],
    ['E18', 'flannel', 'Error registering network: operation not supported', /kernel lacks VXLAN/],
    ['E20', 'calico', 'Fatal glibc error: CPU does not support x86-64-v2', /processor lacks x86-64-v2.*virtual/],
    [
      'no br_netfilter',
      'flannel',
      'open /proc/sys/net/bridge/bridge-nf-call-iptables: no such file',
      /modprobe br_netfilter/,
    ],
    ['no pod CIDR', 'flannel', 'failed to acquire lease: node "n1" pod cidr not assigned', /--allocate-node-cidrs/],
    ['no DNS yet', 'flannel', 'dial tcp: lookup api.example on 10.96.0.10:53: read udp: i/o timeout', /dnsPolicy/],
  ])('%s is explained, even some way up the log', (_, name, line, words) => {
    const { message, hint, evidence } = explained(NETWORKS[name], [line, ...'abcdefgh']);
    expect(`${message} ${adviceOf(hint).hint}`).toMatch(words);
    expect(evidence).toContain(`log: ${line}`);
  });

  it('E9 is matched before secrets are hidden, and E10 goes by whether kube-proxy runs', () => {
    const line =
      'Post "https://10.96.0.1:443/api/v1/serviceaccounts/calico-node/token": dial tcp 10.96.0.1:443: i/o timeout';
    expect(explained(calicoNetwork, [line], { facts: { ...facts, kubeProxy: false } })).toMatchObject({
      message: expect.stringContaining('cannot reach the API server'),
      hint: expect.stringContaining('works only with kube-proxy'),
    });
  });

  it("E11 names Typha's port and not BGP's, until Typha has been reached", () => {
    const lines = ['dial tcp 198.18.0.12:5473: i/o timeout', 'BIRD is not ready: BGP not established'];
    expect(adviceOf(explained(calicoNetwork, lines).hint).hint).toContain('port 5473');
    expect(adviceOf(explained(calicoNetwork, [...lines, 'Connected to Typha']).hint).hint).toContain('port 179');
  });

  it("E17 says to start Cilium's operator where it does not run", () => {
    const { hint } = explained(ciliumNetwork, ['waiting for Cilium Operator to register'], { controllersReady: false });
    expect(hint).toBe('Get cilium-operator running first.');
  });

  it("E19 shows a panic's line and not its stack", () => {
    const line = '[PANIC][71] felix/table.go 784: iptables-legacy-save command failed after retries';
    const stack = Array(40).fill([
      'example.org/felix/iptables.(*Table).Apply(0xc0001)',
      '\t/go/src/table.go:784 +0x1d',
    ]);
    const { message, evidence } = explained(calicoNetwork, [line, 'goroutine 1 [running]:', ...stack.flat()]);
    expect(message).toContain('iptables-nft and iptables-legacy are mixed');
    expect(evidence.filter((each) => each.startsWith('log: '))).toEqual([`log: ${line}`]);
  });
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

it('samples Linux nodes from every zone', () => {
  const zoned = (name, zone, more = {}) =>
    node(name, { ready: true, labels: { 'topology.kubernetes.io/zone': zone, ...more } });
  const many = Array.from({ length: 5000 }, (_, index) => zoned(`a${index}`, 'a'));
  const sample = sampleNodes([...many, zoned('b1', 'b'), zoned('c1', 'c', { 'kubernetes.io/os': 'windows' })], 4);
  expect(sample).toEqual(['a0', 'a1250', 'a2500', 'b1']);
});
