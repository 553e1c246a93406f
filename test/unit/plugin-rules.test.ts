import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plugins } from '../../src/plugins/registry.ts';
import { knownChart } from '../../src/profiles/known-charts.ts';
import { writeValues } from '../../src/values/write.ts';
import { brief, builtIn, check } from '../support/checking.ts';

const on = (facts) => ({ facts });
const POOL = 'ipam.operator.clusterPoolIPv4PodCIDRList';
const pool = (text) => `ipam: {operator: {${text}}}\n`;
const nodeEnv = (cidr) => `node: {env: [{name: CALICO_IPV4POOL_CIDR, value: ${cidr}}]}`;

const CASES = {
  flannel: [
    [[], '', on({ podCidrs: ['10.42.0.0/16', 'fd00::/56'] })],
    [[], 'podCidr: 10.0.0.0/8', on({ podCidrs: ['10.42.0.0/16'] })],
    [[], `flannel: {backend: wireguard, tunnelMode: '"auto"', mtu: 1500}`, on({ underlayMtu: 1500 })],
    [[], 'flannel: {image_cni: {tag: v1}}', { version: 'v0.28.2' }],
    [['error moved-key flannel.image_cni'], 'flannel: {image_cni: {tag: v1}}'],
    [['error key-not-in-version flannel.healthz'], 'flannel: {healthz: {port: 1}}', { version: 'v0.28.8' }],
    [['error outside-pod-range podCidr'], 'podCidr: 10.1.0.0/16', on({ nodePodCidrs: { a: ['10.2.0.0/24'] } })],
    [['warning outside-pod-range podCidr'], 'podCidr: 10.42.0.0/17', on({ podCidrs: ['10.42.0.0/16'] })],
    [['error outside-pod-range podCidrv6'], 'podCidrv6: fd00::/56', on({ podCidrs: ['10.244.0.0/16'] })],
    [['error no-pod-range podCidr'], '', on({ podCidrs: [], nodePodCidrs: { a: [] } })],
    [['error invalid-range podCidr'], 'podCidr: fd00::/56'],
    [['error missing-key podCidr'], 'podCidr: ""'],
    [['error block-size podCidr'], 'podCidr: 10.1.0.0/29'],
    [['error wrong-value flannel.backend'], 'flannel: {backend: hostgw}'],
    [['error backend flannel.tunnelMode'], 'flannel: {backend: wireguard, tunnelMode: auto}'],
    [['error backend flannel.backend'], 'podCidrv6: fd00::/56\nflannel: {backend: ipip}'],
    [['warning no-effect flannel.vni'], 'flannel: {backend: host-gw, vni: 2}'],
    [['error missing-argument flannel.args'], 'flannel: {args: [--iface=eth1]}'],
    [['error wrong-value flannel.cniConf'], 'flannel: {cniConf: "{,}"}'],
    [['error mtu-too-large flannel.mtu'], 'flannel: {mtu: 9000}', on({ underlayMtu: 1500 })],
  ],
  cilium: [
    [[], 'ipv6: {enabled: true}', on({ podCidrs: ['10.244.0.0/16', 'fd00:1::/56'], nodeCidrs: ['10.0.1.0/24'] })],
    [[], 'eni: {enabled: true}\nroutingMode: native', on({ nodeCidrs: ['10.0.1.0/24'] })],
    [[], 'cni: {chainingMode: aws-cni}', on({ nodeCidrs: ['10.0.1.0/24'] })],
    [[], 'kubeProxyReplacement: "true"\nk8sServiceHost: localhost\nk8sServicePort: 7445', on({ kubeProxy: false })],
    [[], 'kubeProxyReplacement: true\nk8sServiceHost: auto', on({ kubeProxy: false })],
    [[], 'k8sServiceHostRef: {name: api, key: host}', { profile: 'cilium-kube-proxy-free' }],
    [[], 'devices: eth+\nextraConfig: {anything: "1"}\nMTU: 1500', on({ underlayMtu: 1500 })],
    [[`error overlaps-services ${POOL}[0]`], '', on({ serviceCidrs: ['10.0.0.0/16'] })],
    [[`error host-bits ${POOL}`], pool('clusterPoolIPv4PodCIDRList: 10.1.1.0/16')],
    [
      [`warning outside-pod-range ${POOL}[0]`],
      pool('clusterPoolIPv4PodCIDRList: [10.1.0.0/16]'),
      on({ podCidrs: ['10.2.0.0/16'] }),
    ],
    [['error block-size ipam.operator.clusterPoolIPv4MaskSize'], pool('clusterPoolIPv4PodCIDRList: [10.1.0.0/25]')],
    [
      ['error block-size ipam.operator.clusterPoolIPv6MaskSize'],
      `${pool('clusterPoolIPv6PodCIDRList: ["fd00::/48"]')}ipv6: {enabled: true}`,
    ],
    [['error moved-key ipam.operator.clusterPoolIPv4PodCIDR'], pool('clusterPoolIPv4PodCIDR: 10.1.0.0/16')],
    [['warning native-routing-range ipv4NativeRoutingCIDR'], 'ipv4NativeRoutingCIDR: 10.60.0.0/16'],
    [['error missing-key ipv4NativeRoutingCIDR'], 'routingMode: native'],
    [['error moved-key tunnel'], 'tunnel: disabled'],
    [
      ['error key-not-in-version nativeRoutingCIDRFromClusterPool'],
      'nativeRoutingCIDRFromClusterPool: true',
      { version: '1.19' },
    ],
    [['error conflicting-values autoDirectNodeRoutes'], 'autoDirectNodeRoutes: true'],
    [['error conflicting-values hubble.relay.enabled'], 'hubble: {ui: {enabled: true}}'],
    [['error conflicting-values cluster.name'], 'cluster: {id: 3}'],
    [['error api-endpoint-malformed k8sServicePort'], 'k8sServiceHost: api.test'],
    [['error api-endpoint-missing k8sServiceHost'], 'kubeProxyReplacement: true', on({ kubeProxy: false })],
    [['error no-pod-range ipam.mode'], 'ipam: {mode: kubernetes}', on({ podCidrs: [], nodePodCidrs: { a: [] } })],
    [['error image-skew image.tag'], 'image: {tag: v1.18.2}'],
    [['error wrong-type hubble.enabled'], 'hubble: {enabled: "true"}'],
  ],
  'calico-manifest': [
    [[], 'vxlan: true', on({ podCidrs: ['10.244.0.0/16'], nodeCidrs: ['192.168.1.0/24'] })],
    [[], 'network: none\nipam: host-local', on({ podCidrs: ['10.244.0.0/16'] })],
    [['error overlaps-nodes node.env'], '', on({ podCidrs: [], nodeCidrs: ['192.168.1.0/24'] })],
    [['error host-bits node.env'], nodeEnv('10.1.1.0/16')],
    [['error wrong-value network'], 'network: flannel'],
    [['error missing-key etcd.endpoints'], 'datastore: etcd'],
    [['warning no-effect mtu'], 'mtu: "1400"'],
    [['error image-skew version'], 'version: v3.30.0'],
  ],
};

describe.each(Object.keys(CASES))('%s', (profile) => {
  test.each(CASES[profile])('finds %j in %j', async (expected, yaml, options) => {
    expect(brief(await check(yaml, { profile, ...options }))).toEqual(expected);
  });
});

test.each([
  ['', 'calico'],
  ['tolerations: []', 'calico'],
  ['instalation: {}', 'calico'],
  ['podCIDR: 10.1.0.0/16', 'flannel'],
  ['flannel: {backend: vxlan}', 'flannel'],
  ['ipam: {mode: kubernetes}', 'cilium'],
  ['tolerations: []\nkubeProxyReplacement: true', 'cilium'],
  ['datastore: kubernetes\nvxlan: true', 'calico-manifest'],
])('recognises the plugin of %j', async (yaml, profile) => {
  expect((await check(yaml)).checked[0].profile).toBe(profile);
});

/** Values that mostly follow a shape, with anything at all in some places. */
function near(shape, depth = 0) {
  const junk = fc.constantFrom(
    null,
    '',
    'x',
    'true',
    '10.1.0.0/16',
    'fd00::/48',
    '__proto__',
    -1,
    0,
    1.5,
    true,
    [],
    [null],
    [1],
    {},
    { a: [] },
  );
  if (shape.enum) return fc.oneof(fc.constantFrom(...shape.enum), junk);
  if (depth > 4 || !(shape.items || shape.properties)) return junk;
  if (shape.items) return fc.oneof(fc.array(near(shape.items, depth + 1), { maxLength: 3 }), junk);
  const children = Object.entries(shape.properties).map(([key, child]) => [key, near(child, depth + 1)]);
  const record = fc.record(Object.fromEntries(children), { requiredKeys: [] });
  return depth === 0 ? record : fc.oneof({ arbitrary: record, weight: 6 }, { arbitrary: junk, weight: 1 });
}

test.each(plugins.filter(({ name }) => name !== 'generic'))(
  'no values make a rule of $name throw',
  async ({ name, configuration }) => {
    const profile = fc.constantFrom(...builtIn.filter(({ plugin }) => plugin === name));
    const facts = fc.constantFrom(
      {},
      { podCidrs: ['10.1.0.0/16', 'fd00::/48'], kubeProxy: false, apiEndpoint: { host: 'a', port: '1' } },
    );
    const values = near(knownChart(configuration, Object.keys(configuration.data.releases).at(-1)).schema);
    for (const [each, options] of fc.sample(fc.tuple(values, fc.record({ profile, facts })), {
      seed: 7,
      numRuns: 120,
    })) {
      const { findings } = await check(writeValues(each), options);
      expect(findings.filter(({ message, hint }) => /undefined|NaN|\[object/.test(message + hint))).toEqual([]);
    }
  },
);
