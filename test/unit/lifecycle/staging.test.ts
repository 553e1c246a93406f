import { describe, expect, test } from 'vitest';
import { batchSize, budgetOf } from '../../../src/change/batches.ts';
import { interimWrites, undoPointFor } from '../../../src/change/live.ts';
import { reachOfRelease } from '../../../src/change/reach.ts';
import { transitionOf } from '../../../src/change/transition.ts';
import { driftFindings } from '../../../src/checks/drift.ts';
import { dependencies } from '../../../src/checks/guards/dependencies.ts';
import { restartsAtOnce } from '../../../src/checks/guards/staging.ts';
import { networkState } from '../../../src/checks/guards/state.ts';
import { proxyMode } from '../../../src/diagnosis/platform/cluster.ts';
import { patched } from '../../../src/manifests/merge-patch.ts';
import { dataPath } from '../../../src/plugins/calico/data-path.ts';
import { poolWrites } from '../../../src/plugins/calico/pool-writes.ts';
import { quickRouteRefresh } from '../../../src/plugins/calico/route-refresh.ts';
import { staging } from '../../../src/plugins/calico/staging.ts';
import { pluginNamed } from '../../../src/plugins/registry.ts';
import { baselineOf, extended, failsBySizeAlone, withoutMixedSizes } from '../../../src/probes/baseline.ts';
import { clusterSuits } from '../../../src/release/checks.ts';
import { newNeeds } from '../../../src/release/network.ts';
import { revisionToRestore } from '../../../src/release/running.ts';
import { CNI_FOLDER, configMap, object, workload } from '../bootstrap/builders.ts';
import { BUNDLED, changeOf, chartOf } from './builders.ts';

const rulesOf = (findings) => findings.map(({ rule }) => rule);
const installation = (calicoNetwork, more) =>
  object('operator.tigera.io/v1', 'Installation', 'default', { spec: { calicoNetwork, ...more } });
const pool = (name, more) => ({ name, cidr: `10.${name.length}.0.0/16`, encapsulation: 'VXLAN', ...more });
const livePool = ({ name, cidr }, labels = { 'app.kubernetes.io/managed-by': 'tigera-operator' }) => ({
  apiVersion: 'crd.projectcalico.org/v1',
  kind: 'IPPool',
  metadata: { name, labels },
  spec: { cidr, vxlanMode: 'Always', ipipMode: 'Never', natOutgoing: true },
});
const [OLD, NEWER] = [pool('old'), pool('newer')];
const VXLAN = { bgp: 'Disabled', ipPools: [OLD] };
const calico = (before, after, more) =>
  changeOf({ plugin: 'calico', from: BUNDLED, before: [installation(before)], after: [installation(after)], ...more });
const flannel = (...backends) => {
  const [before, after] = backends.map((Backend) => [
    configMap('net/kube-flannel-cfg', { 'net-conf.json': JSON.stringify({ Backend: { Type: 'vxlan', ...Backend } }) }),
  ]);
  return changeOf({ plugin: 'flannel', from: chartOf('flannel', 'v0.28.9'), before, after });
};
const CLUSTER_POOL = {
  'enable-ipv4': 'true',
  'enable-ipv6': 'false',
  ipam: 'cluster-pool',
  'cluster-pool-ipv4-cidr': '10.0.0.0/8',
  'cluster-pool-ipv4-mask-size': '24',
};
const cilium = (before, after, more) =>
  changeOf({
    plugin: 'cilium',
    from: chartOf('cilium', '1.20.0'),
    before: [configMap('net/cilium-config', before)],
    after: [configMap('net/cilium-config', after)],
    ...more,
  });

test('batches grow from one node to a tenth of the cluster, and keep to the budget', () => {
  const sizes = [];
  for (let changed = 0; changed < 5000; changed += sizes.at(-1)) sizes.push(batchSize(changed, 5000));
  expect([sizes.slice(0, 4), Math.max(...sizes), sizes.length]).toEqual([[1, 2, 4, 8], 500, 18]);
  const allowing = (maxUnavailable) =>
    budgetOf({ spec: { updateStrategy: { rollingUpdate: { maxUnavailable } } } }, 25);
  expect([undefined, 0, 3, '10%'].map(allowing)).toEqual([1, 1, 3, 3]);
});

describe('what comes first', () => {
  const patches = (change) => interimWrites(change).map(({ patch }) => patch.spec.calicoNetwork);

  test('U2: BGP everywhere, and then the pool', () => {
    const change = calico(VXLAN, { bgp: 'Enabled', ipPools: [{ ...OLD, encapsulation: 'None' }] });
    expect(patches(change)).toEqual([{ bgp: 'Enabled' }]);
    expect(patches(calico(VXLAN, { ...VXLAN, bgp: 'Enabled' }))).toEqual([]);
  });

  test('U3, U13: the new pool opens before the old one closes', () => {
    const swapped = { ...VXLAN, ipPools: [{ ...OLD, disableNewAllocations: true }, NEWER] };
    expect(patches(calico(VXLAN, swapped))).toEqual([{ ipPools: [OLD, NEWER] }]);
    const writes = poolWrites([installation(swapped), livePool(OLD)], () => false);
    expect(writes.map(({ ref, create, patch }) => [ref.name, create?.spec.disabled ?? patch.spec.disabled])).toEqual([
      ['newer', false],
      ['old', true],
    ]);
  });

  test('a closed pool opens again before the other one closes, in an undo too', () => {
    const [closed, open] = [true, false].map((disableNewAllocations) => (each) => ({ ...each, disableNewAllocations }));
    const [now, then] = [{ ipPools: [OLD, closed(NEWER)] }, { ipPools: [closed(OLD), NEWER] }];
    const both = { ipPools: [OLD, open(NEWER)] };
    expect(patches(calico(now, then))).toEqual([both]);
    expect(staging.firstOfUndo(installation(now), installation(then))).toEqual({ spec: { calicoNetwork: both } });
    expect(patches(calico(now, { ipPools: [OLD, NEWER] }))).toEqual([]);
  });

  test('a pool that another tool has dropped is never deleted for the operator', () => {
    expect(poolWrites([installation({ ipPools: [NEWER] }), livePool(OLD), livePool(NEWER)], () => false)).toEqual([]);
  });
});

describe('a tunnel that may move', () => {
  const OVERRIDE = 'config.projectcalico.org/RouteRefreshInterval';
  const felix = (annotations) => ({ kind: 'FelixConfiguration', metadata: { name: 'default', annotations } });
  const PLAIN = { ...OLD, encapsulation: 'None' };

  test.each([
    ['a pool closes', [OLD], [{ ...OLD, disableNewAllocations: true }, NEWER], true],
    ['a pool goes', [OLD, NEWER], [NEWER], true],
    ['a pool is added', [OLD], [OLD, NEWER], false],
    ['the tunnels end', [OLD], [PLAIN], false],
    ['there are none', [PLAIN], [{ ...PLAIN, natOutgoing: 'Disabled' }], false],
  ])('%s', (_, now, then, isDue) => {
    expect(quickRouteRefresh.isDue(transitionOf(calico({ ipPools: now }, { ipPools: then })))).toBe(isDue);
  });

  test("a person's own override is neither replaced nor removed", () => {
    const own = felix({ [OVERRIDE]: '30' });
    expect([quickRouteRefresh.take(own), quickRouteRefresh.drop(own)]).toEqual([undefined, undefined]);
  });

  test("the copy that Calico's API server makes of the override goes with it", () => {
    const taken = patched(felix({ team: 'net' }), quickRouteRefresh.take(felix()).patch).metadata.annotations;
    const copied = (annotations) =>
      felix({ ...annotations, 'projectcalico.org/metadata': JSON.stringify({ generation: 2, annotations }) });
    expect(patched(copied(taken), quickRouteRefresh.drop(copied(taken)).patch)).toEqual(copied({ team: 'net' }));
  });
});

test('U1, U8: a new port and a new way of finding the address are measured; a log level is not', () => {
  const felix = (spec) => object('crd.projectcalico.org/v1', 'FelixConfiguration', 'default', { spec });
  const withFelix = (spec) => calico(VXLAN, VXLAN, { after: [installation(VXLAN), felix(spec)] });
  expect(newNeeds(withFelix({ vxlanPort: 4791 })).path.passages[0].port).toBe(4791);
  expect(
    newNeeds(calico(VXLAN, { ...VXLAN, nodeAddressAutodetectionV4: { interface: 'bond9' } })).path.address.method,
  ).toBe('interface=bond9');
  expect(newNeeds(withFelix({ logSeverityScreen: 'Debug' }))).toBeUndefined();
});

test('U4: another VNI is refused; another port goes to every node at once; the defaults spelled out are no change', () => {
  expect(rulesOf(networkState(flannel({}, { VNI: 7 })))).toEqual(['setting-fixed']);
  expect(reachOfRelease(flannel({}, { Port: 4790 }))).toBe('every node at once');
  expect(networkState(flannel({}, { VNI: 1, Port: 8472 }))).toEqual([]);
});

test.each([
  ['v3.32.1', /not in effect/],
  ['v3.31.7', /only the same in both/],
])("U5: nftables beside kube-proxy's iptables, in %s", (version, words) => {
  const path = dataPath([installation({ ...VXLAN, linuxDataplane: 'Nftables' })], {}, version);
  const [{ message, hint }] = proxyMode({ path, facts: { kubeProxy: true, kubeProxyMode: 'iptables' } });
  expect([message, hint]).toEqual([expect.stringMatching(words), expect.not.stringContaining('profile')]);
});

test.each([
  [{ calicoNodeDaemonSet: { spec: { minReadySeconds: 2_000_000_000 } } }, ['restarts-at-once']],
  [{ nodeUpdateStrategy: { rollingUpdate: { maxUnavailable: '100%' } } }, ['restarts-at-once']],
  [
    {
      nodeUpdateStrategy: { rollingUpdate: { maxUnavailable: '25%' } },
      calicoNodeDaemonSet: { spec: { minReadySeconds: 30 } },
    },
    [],
  ],
])('U9: %j', (more, rules) => {
  expect(rulesOf(restartsAtOnce(calico(VXLAN, VXLAN, { after: [installation(VXLAN, more)] })))).toEqual(rules);
});

describe('Cilium', () => {
  test.each([{ 'datapath-mode': 'netkit' }, { 'max-connected-clusters': '511' }, { 'enable-ipv6': 'true' }])(
    'U10: %j is refused',
    (more) => {
      expect(rulesOf(networkState(cilium(CLUSTER_POOL, { ...CLUSTER_POOL, ...more })))).toEqual(['setting-fixed']);
    },
  );

  const MULTI_POOL = { 'enable-ipv4': 'true', 'enable-ipv6': 'false', ipam: 'multi-pool' };
  const MIGRATING = { ...MULTI_POOL, 'enable-cluster-pool-to-multi-pool-migration': 'true' };
  const ciliumNode = (ipam) => object('cilium.io/v2', 'CiliumNode', 'n1', { spec: { ipam } });

  test('U11: the move to multi-pool gets its steps, then passes, and is never undone', () => {
    const [only, ...rest] = networkState(cilium(CLUSTER_POOL, MULTI_POOL));
    expect([only.evidence, rest]).toEqual([
      [expect.stringMatching(/cidrs to \[10.0.0.0\/8\].*24/), expect.stringContaining('migration')],
      [],
    ]);
    const values = {
      ipam: {
        operator: { autoCreateCiliumPodIPPools: { default: { ipv4: { cidrs: ['10.0.0.0/8'], maskSize: 24 } } } },
      },
    };
    const change = cilium(CLUSTER_POOL, MIGRATING, { values });
    expect([networkState(change), undoPointFor(change, {}).isOneWay]).toEqual([[], true]);
    expect(networkState(cilium(CLUSTER_POOL, MIGRATING, { values, from: chartOf('cilium', '1.19.6') }))).not.toEqual(
      [],
    );
  });

  test("U11: the agents wait until the operator has moved their nodes' blocks", () => {
    const isBehind = (ipam) =>
      pluginNamed('cilium').readiness.assess({
        view: { all: () => [ciliumNode(ipam)] },
        objects: [configMap('net/cilium-config', MIGRATING)],
      }).isBehind;
    expect([
      isBehind({ podCIDRs: ['10.0.3.0/24'] }),
      isBehind({ pools: { allocated: [{ pool: 'default' }] } }),
    ]).toEqual([true, undefined]);
  });

  test('U20: old agents lose a permission', () => {
    const rbac = (kind, more) => object('rbac.authorization.k8s.io/v1', kind, 'cilium', more);
    const release = (tag, ...resources) => [
      workload('DaemonSet', 'net/cilium', {
        ...CNI_FOLDER,
        serviceAccountName: 'cilium',
        containers: [{ name: 'cilium-agent', image: `cilium:${tag}` }],
      }),
      rbac('ClusterRole', { rules: [{ apiGroups: ['cilium.io'], resources, verbs: ['list', 'watch'] }] }),
      rbac('ClusterRoleBinding', {
        roleRef: { kind: 'ClusterRole', name: 'cilium' },
        subjects: [{ kind: 'ServiceAccount', name: 'cilium', namespace: 'net' }],
      }),
    ];
    const moves = {
      before: release('v1.18.9', 'ciliumnodes', 'ciliumbgppeeringpolicies'),
      after: release('v1.19.3', 'ciliumnodes'),
    };
    expect(dependencies(cilium({}, {}, moves)).map(({ message }) => message)).toEqual([
      expect.stringMatching(/old pods.*watch ciliumbgppeeringpolicies/),
    ]);
  });

  test("U20: Hubble's certificate keeps the old name", () => {
    const named = (name) => ({ ...CLUSTER_POOL, 'cluster-name': name, 'hubble-disable-tls': 'false' });
    expect(networkState(cilium(named('default'), named('east')))).toMatchObject([{ path: 'cluster.name' }]);
  });

  test('U20: the old blocks stay in use after a reinstall', () => {
    const over = (block) =>
      clusterSuits(
        cilium({}, CLUSTER_POOL, {
          from: undefined,
          to: chartOf('cilium', '1.20.0'),
          before: [],
          reading: { pluginState: [ciliumNode({ podCIDRs: [block] })] },
        }),
      ).findings;
    expect([over('172.20.1.0/24'), over('10.0.1.0/24')]).toMatchObject([
      [{ rule: 'plugin-leftovers', severity: 'error' }],
      [],
    ]);
  });
});

test('U12: a pool that would go names its pods, and a rollback may take back one that has none', () => {
  const pods = [{ metadata: { namespace: 'shop', name: 'till' }, status: { podIPs: [{ ip: '10.5.0.9' }] } }];
  const dropping = (reading, state) =>
    networkState(calico({ ...VXLAN, ipPools: [OLD, NEWER] }, VXLAN, { reading, state }));
  expect(dropping({ pods }, { rollback: {} })).toMatchObject([
    { rule: 'pool-removed', evidence: ['1 pod in it: shop/till'] },
  ]);
  expect(rulesOf(dropping({ pods: [] }))).toEqual(['pool-removed']);
  expect(dropping({ pods: [] }, { rollback: {} })).toEqual([]);
});

test('U12: drift in a file of a ConfigMap is shown line by line, without its secrets', () => {
  const file = (port, token) =>
    configMap('net/c', { 'agent.conf': `${'# filler\n'.repeat(30)}port = ${port}\napiToken = ${token}\n` });
  const entry = {
    id: 'c',
    applied: file(1, 'opal'),
    live: file(2, 'quartz'),
    drift: [{ path: ['data', 'agent.conf'], by: 'kubectl' }],
  };
  const [{ evidence }] = driftFindings([entry]);
  expect(evidence).toEqual(expect.arrayContaining(['- port = 1', '+ port = 2']));
  expect(evidence.join()).not.toMatch(/opal|quartz/);
});

test('U19: a pool that the operator does not own', () => {
  const change = calico(
    VXLAN,
    { ...VXLAN, ipPools: [{ ...OLD, natOutgoing: 'Disabled' }] },
    { reading: { pluginState: [livePool(OLD, {})] } },
  );
  expect(networkState(change)).toMatchObject([
    { rule: 'pool-not-owned', message: expect.stringContaining('does not own IPPool/old') },
  ]);
});

test.each([
  ['U16: passes over one that failed', ['passed', 'failed', 'failed'], 1],
  ['prefers one that was proven', ['passed', undefined, 'passed'], 1],
  ['takes the one before, where none was tested', [undefined, undefined, undefined], 2],
])('a rollback %s', (_, proofs, number) => {
  const revisions = proofs.map((proof, index) => ({
    number: index + 1,
    status: 'superseded',
    labels: { 'cnistrap/proof': `${index + 1}-${proof}` },
  }));
  expect(revisionToRestore({ revisions, latest: revisions[2], current: revisions[2] }, undefined).number).toBe(number);
});

test('a later trial excuses only the faults of nodes that had not been tried', () => {
  const check = (from, to, outcome) => ({ kind: from === to ? 'same-node' : 'cross-node', from, to, outcome });
  const first = baselineOf({
    nodes: ['a', 'b'],
    checks: [check('a', 'a', 'passed'), check('b', 'b', 'passed')],
    findings: [],
  });
  const later = {
    nodes: ['a', 'b', 'c', 'd'],
    checks: [check('c', 'c', 'passed'), check('a', 'b', 'failed'), check('a', 'c', 'failed')],
    findings: [],
  };
  expect(extended(first, later)).toMatchObject({ dead: ['d'], unproven: ['cross-node: a -> c'] });
});

test('while the MTU is changing, a full-size packet is judged only between nodes that agree, and with new probes', () => {
  const selves = { a: { pod: { mtu: '1450' } }, b: { pod: { mtu: '1450' } }, c: { pod: { mtu: '1400' } } };
  const attempts = [
    ['large', 'b'],
    ['large', 'c'],
    ['fetch', 'c'],
  ].map(([verb, to]) => ({ verb, from: 'a', to }));
  expect(withoutMixedSizes({ selves, attempts }).attempts).toEqual([attempts[0], attempts[2]]);
  const failing = (...kinds) => failsBySizeAlone({ checks: kinds.map((kind) => ({ kind, outcome: 'failed' })) });
  expect([failing(), failing('full-size-packet'), failing('full-size-packet', 'service')]).toEqual([
    false,
    true,
    false,
  ]);
});
