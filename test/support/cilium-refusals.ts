// Values that Cilium's chart refuses: the finding that cnistrap gives, and the minors in which Helm fails.

import { parseJson } from '../../src/common/data.ts';
import { valuesWith } from '../../src/common/paths.ts';
import { mergeInto } from '../../src/values/layers.ts';

export const CHARTS = { 17: '1.17.18', 18: '1.18.12', 19: '1.19.6', 20: '1.20.0' };

/** A values file from `path=value` words, each value in JSON or else plain text. */
export function valuesFile(settings) {
  const read = (text) => (parseJson(text) === undefined ? text : parseJson(text));
  const parts = settings.match(/\S+/g)?.map((word) => /^(.*?)=(.*)$/.exec(word)) ?? [];
  return JSON.stringify(parts.reduce((all, [, path, text]) => mergeInto(all, valuesWith(path, read(text))), {}));
}

const M = 'clustermesh.apiserver';
const MESH = 'clustermesh.useAPIServer=true';
const OUTSIDE = 'externalWorkloads.enabled=true';
const EXTERNAL = `${M}.kvstoremesh.kvstoreMode=external`;
const RELAY = 'hubble.relay.enabled=true';
const RELAY_TLS = `${RELAY} hubble.relay.tls.server.enabled=true`;
const HUBBLE_PAIRS = ['tls.server', 'metrics.tls.server', 'relay.tls.client', 'relay.tls.server', 'ui.tls.client'];
const OWN_HUBBLE = `hubble.tls.auto.enabled=false hubble.metrics.tls.enabled=true hubble.ui.enabled=true ${RELAY_TLS}`;
const OWN_MESH = `${M}.tls.auto.enabled=false`;

/** For each certificate and key in turn, values that give all the others. */
function withoutEach(base, owners, first, last) {
  const paths = owners.flatMap((owner) => [`${owner}.cert`, `${owner}.key`]);
  const others = (path) => paths.flatMap((other) => (other === path ? [] : `${other}=eA==`)).join(' ');
  return paths.map((path) => [`missing-key ${path}`, `${base} ${others(path)}`, first, last]);
}

const removed = (path, value, first, last) => [`moved-key ${path}`, `${path}=${value}`, first, last];
const conflict = (path, ...rest) => [`conflicting-values ${path}`, ...rest];

export const REFUSED = [
  removed('enableCiliumEndpointSlice', true, 18),
  removed('ciliumEndpointSlice.sliceMode', 'fcfs', 18),
  removed('encryption.keyFile', 'keys'),
  removed('proxy', '{"prometheus":{"enabled":false}}'),
  removed('endpointStatus', '{"enabled":true}'),
  removed('remoteNodeIdentity', true),
  removed('containerRuntime', '{"integration":"crio"}'),
  removed('etcd.managed', true),
  removed('tunnel', 'vxlan'),
  removed(`${M}.tls.ca`, '{"cert":"eA=="}'),
  removed('enableK8sEventHandover', true),
  removed('enableCnpStatusUpdates', true),
  removed('ipam.operator.clusterPoolIPv4PodCIDR', '10.1.0.0/16', 17, 18),
  [
    'moved-key ipam.operator.clusterPoolIPv6PodCIDR',
    'ipv6.enabled=true ipam.operator.clusterPoolIPv6PodCIDR=fd00::/104',
    17,
    18,
  ],
  [`moved-key ${M}.tls.server.cert`, `${MESH} ${OWN_MESH} ${M}.tls.server.cert=eA==`, 20],

  conflict('hubble.relay.enabled', 'hubble.ui.enabled=true'),
  conflict('hubble.enabled', `${RELAY} hubble.enabled=false`),
  [
    'missing-key hubble.ui.standalone.tls.certsVolume',
    `${RELAY_TLS} hubble.ui.enabled=true hubble.ui.standalone.enabled=true`,
  ],
  ['missing-key hubble.tls.auto.certManagerIssuerRef', 'hubble.tls.auto.method=certmanager'],
  conflict('hubble.redact.http.headers.allow', 'hubble.redact.http.headers={"allow":["a"],"deny":["b"]}'),
  ['wrong-value hubble.ui.backend.image.tag', `${RELAY} hubble.ui.enabled=true hubble.ui.backend.image.tag=v0.8.5`],
  ['wrong-value hubble.ui.frontend.image.tag', `${RELAY} hubble.ui.enabled=true hubble.ui.frontend.image.tag=v0.8.5`],
  ['wrong-value hubble.ui.frontend.image.tag', `${RELAY} hubble.ui.enabled=true hubble.ui.frontend.image.tag=main`],
  ...withoutEach(
    OWN_HUBBLE,
    HUBBLE_PAIRS.map((pair) => `hubble.${pair}`),
  ),

  conflict('l7Proxy', 'l7Proxy=false loadBalancer.l7.backend=envoy'),
  conflict(
    'ingressController.service.externalTrafficPolicy',
    'ingressController.enabled=true ingressController.service.externalTrafficPolicy=local',
  ),
  conflict('gatewayAPI.externalTrafficPolicy', 'gatewayAPI.enabled=true gatewayAPI.externalTrafficPolicy=None'),
  [
    'missing-key kubeProxyReplacement',
    'envoyConfig.enabled=true upgradeCompatibility="1.7" kubeProxyReplacement=null',
    18,
  ],
  ['missing-key kubeProxyReplacement', 'envoyConfig.enabled=true upgradeCompatibility="1.7"', 17, 17],
  ['missing-key kubeProxyReplacement', 'upgradeCompatibility="1.12"', 17, 17],
  ['wrong-value upgradeCompatibility', 'upgradeCompatibility=latest'],
  ['wrong-value kubeProxyReplacement', 'kubeProxyReplacement=strict'],
  ['missing-key dnsProxy.proxyPort', 'standaloneDnsProxy.enabled=true', 19],

  ['wrong-value cluster.name', 'cluster.name=""'],
  ['wrong-value cluster.name', `cluster.name=${'a'.repeat(33)}`],
  ['wrong-value cluster.name', 'cluster.name=My_Cluster'],
  conflict('cluster.name', 'cluster.id=3'),
  conflict('cluster.id', 'cluster.name=a cluster.id=130 eni.enabled=true'),
  ['wrong-value clustermesh.maxConnectedClusters', 'clustermesh.maxConnectedClusters=300'],
  [`missing-key ${M}.tls.auto.certManagerIssuerRef`, `${MESH} ${M}.tls.auto.method=certmanager`],
  conflict(`${M}.tls.authMode`, `${MESH} ${M}.tls.authMode=strict`),
  conflict('clustermesh.useAPIServer', `${MESH} disableEndpointCRD=true`),
  conflict('clustermesh.useAPIServer', `${MESH} identityAllocationMode=kvstore`, 17, 17),
  conflict('externalWorkloads.enabled', `${OUTSIDE} disableEndpointCRD=true`, 17, 17),
  conflict('externalWorkloads.enabled', `${OUTSIDE} identityAllocationMode=kvstore`, 17, 17),
  conflict('identityAllocationMode', `${MESH} identityAllocationMode=kvstore ${M}.kvstoremesh.enabled=false`, 18),
  [`wrong-value ${M}.kvstoremesh.kvstoreMode`, `${M}.kvstoremesh.kvstoreMode=own`, 18],
  ...[
    'identityAllocationMode=kvstore',
    `${MESH} identityAllocationMode=doublewrite-readcrd ${M}.kvstoremesh.enabled=false`,
    `${MESH} identityAllocationMode=kvstore ${M}.replicas=2`,
    MESH,
  ].map((rest) => conflict(`${M}.kvstoremesh.kvstoreMode`, `${EXTERNAL} ${rest}`, 18)),
  ...withoutEach(
    `${MESH} ${OWN_MESH}`,
    ['server', 'admin', 'remote'].map((owner) => `${M}.tls.${owner}`),
    17,
    19,
  ),
  ...withoutEach(
    `${OUTSIDE} ${OWN_MESH}`,
    ['server', 'admin', 'client'].map((owner) => `${M}.tls.${owner}`),
    17,
    17,
  ),
  [
    'missing-key clustermesh.config.clusters[0].address',
    'clustermesh.config={"enabled":true,"clusters":[{"name":"a","port":1}]}',
  ],
  [
    'missing-key clustermesh.config.clusters.a.address',
    'clustermesh.config={"enabled":true,"clusters":{"a":{"port":1}}}',
    19,
  ],

  conflict(
    'k8sServiceHostRef',
    'k8sServiceHost=api.test k8sServicePort=6443 k8sServiceHostRef={"name":"a","key":"b"}',
    18,
  ),
  conflict('authentication.enabled', 'authentication.mutual.spire.enabled=true authentication.enabled=false'),
  conflict('ciliumEndpointSlice.enabled', 'ciliumEndpointSlice.enabled=true disableEndpointCRD=true'),
  ['wrong-value envoy.baseID', 'envoy.baseID=-1'],
  conflict('extraEnv[0].name', 'extraEnv=[{"name":"KUBE_CLIENT_BACKOFF_BASE","value":"1"}]', 18),
  conflict('bpf.datapathMode', 'bpf.tproxy=true bpf.datapathMode=netkit', 19),
  conflict('ipam.mode', 'ipam.mode=eni routingMode=native', 20),
  conflict('operator.setNodeTaints', 'operator.setNodeTaints=true operator.removeNodeTaints=false'),
  conflict('routingMode', 'gke.enabled=true routingMode=tunnel'),
  conflict('routingMode', 'aksbyocni.enabled=true routingMode=native enableIPv4Masquerade=false'),
  conflict(
    'keepDeprecatedLabels',
    'gke.enabled=true enableIPv4Masquerade=false keepDeprecatedLabels=true namespaceOverride=kube-system',
  ),
  ['missing-key ipv4NativeRoutingCIDR', 'routingMode=native enableIPv4Masquerade=true', 18],
  ['missing-key ipv6NativeRoutingCIDR', 'routingMode=native enableIPv4Masquerade=false ipv6.enabled=true', 18],
  ...[
    'ipam.operator.clusterPoolIPv4PodCIDRList=["10.1.0.0/16","10.2.0.0/16"]',
    'ipv6.enabled=true ipam.operator.clusterPoolIPv6PodCIDRList=["fd00::/104","fd01::/104"]',
  ].map((pools) => conflict('nativeRoutingCIDRFromClusterPool', `nativeRoutingCIDRFromClusterPool=true ${pools}`, 20)),
  ['wrong-value operator.identityGCInterval', 'operator.identityGCInterval=1d'],
  ...['hubble.relay', 'bpf', 'bpf.events', 'cni'].map((path) => [`missing-key ${path}`, `${path}=null`]),
].map(([finding, settings, first = 17, last = 20]) => ({ finding, settings, first, last }));

/** Each is one step from a refusal. */
export const ACCEPTED = [
  'nodeinit.startup=null hubble.ui.backend.resources=null',
  'hubble.ui.enabled=true hubble.ui.standalone.enabled=true',
  `${RELAY} hubble.ui.enabled=true hubble.ui.backend.image.tag=latest hubble.ui.frontend.image.tag=main`,
  'hubble.tls.auto.method=certmanager hubble.tls.enabled=false',
  `${OWN_HUBBLE} ${HUBBLE_PAIRS.map((pair) => `hubble.${pair}.existingSecret=own`).join(' ')}`,
  `${M}.tls.auto.method=certmanager ${M}.tls.authMode=strict`,
  'cluster.name=a cluster.id=130 eni.enabled=true extraConfig.allow-unsafe-policy-skb-usage="true"',
  'clustermesh.config={"enabled":true,"clusters":[{"name":"a","port":1,"ips":["192.0.2.1"]}]}',
  'upgradeCompatibility="1.12" kubeProxyReplacement=false envoyConfig.enabled=true',
  'gke.enabled=true aksbyocni.enabled=true routingMode=native enableIPv4Masquerade=false',
  'policyEnforcementMode=Always operator.identityGCInterval=1h30m',
];
