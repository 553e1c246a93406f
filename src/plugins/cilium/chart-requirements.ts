// The combinations at which the chart's templates call `fail` or `required`. A test holds them against Helm.

import type { Conditions, Requirement } from './requirements.ts';

export const MESH = 'clustermesh.apiserver';
const KVSTORE_MODE = `${MESH}.kvstoremesh.kvstoreMode`;
const IDENTITIES = 'identityAllocationMode';
const DOUBLE_WRITE = ['doublewrite-readkvstore', 'doublewrite-readcrd'];
const TRAFFIC_POLICIES = ['Cluster', 'Local'];

const WITH_MESH = { 'clustermesh.useAPIServer': true };
const WITH_TLS = { 'hubble.enabled': true, 'hubble.tls.enabled': true };
const WITH_RELAY = { ...WITH_TLS, 'hubble.relay.enabled': true };
const RELAY_TLS = { 'hubble.relay.tls.server.enabled': true };

function keyPair(owner: string): Conditions {
  return { [`${owner}.cert`]: 'set', [`${owner}.key`]: 'set' };
}

function hubbleCertificate(owner: string, where: Conditions): Requirement {
  return {
    when: { 'hubble.tls.auto.enabled': false, [`${owner}.existingSecret`]: 'empty' },
    where,
    needs: keyPair(owner),
  };
}

function meshCertificates(owners: string[], where: Conditions, until: string): Requirement {
  return {
    when: { [`${MESH}.tls.auto.enabled`]: false, [`${MESH}.tls.enableSecrets`]: true },
    where,
    needs: Object.assign({}, ...owners.map((owner) => keyPair(`${MESH}.tls.${owner}`))),
    until,
  };
}

const HUBBLE: Requirement[] = [
  {
    when: { 'hubble.ui.enabled': true },
    where: { 'hubble.ui.standalone.enabled': false },
    needs: { 'hubble.relay.enabled': true },
    atNeed: true,
  },
  { when: { 'hubble.relay.enabled': true }, needs: { 'hubble.enabled': true }, atNeed: true },
  {
    when: { 'hubble.ui.standalone.enabled': true, ...RELAY_TLS },
    where: { 'hubble.ui.enabled': true },
    needs: { 'hubble.ui.standalone.tls.certsVolume': 'set' },
  },
  {
    when: { 'hubble.tls.auto.method': ['certmanager'] },
    where: { ...WITH_TLS, 'hubble.tls.auto.enabled': true },
    needs: { 'hubble.tls.auto.certManagerIssuerRef': 'set' },
  },
  { when: { 'hubble.redact.http.headers.allow': 'set' }, needs: { 'hubble.redact.http.headers.deny': 'empty' } },
  hubbleCertificate('hubble.tls.server', { agent: true, ...WITH_TLS }),
  hubbleCertificate('hubble.metrics.tls.server', {
    agent: true,
    'hubble.enabled': true,
    'hubble.metrics.tls.enabled': true,
  }),
  hubbleCertificate('hubble.relay.tls.client', WITH_RELAY),
  hubbleCertificate('hubble.relay.tls.server', { ...WITH_RELAY, ...RELAY_TLS }),
  hubbleCertificate('hubble.ui.tls.client', { ...WITH_RELAY, ...RELAY_TLS, 'hubble.ui.enabled': true }),
];

const ENVOY_USERS: Conditions[] = [
  { 'ingressController.enabled': true },
  { 'gatewayAPI.enabled': true },
  { 'loadBalancer.l7.backend': ['envoy'] },
];

const PROXY: Requirement[] = [
  ...ENVOY_USERS.map((when) => ({ when, where: { l7Proxy: ['false'] }, needs: { l7Proxy: true }, atNeed: true })),
  {
    when: { 'ingressController.service.type': ['LoadBalancer', 'NodePort'] },
    where: { 'ingressController.enabled': true },
    needs: { 'ingressController.service.externalTrafficPolicy': TRAFFIC_POLICIES },
    atNeed: true,
  },
  {
    when: { 'gatewayAPI.enabled': true },
    needs: { 'gatewayAPI.externalTrafficPolicy': TRAFFIC_POLICIES },
    atNeed: true,
  },
  { when: { 'standaloneDnsProxy.enabled': true }, needs: { 'dnsProxy.proxyPort': 'set' } },
];

/** Until 1.18, external workloads also run the mesh's API server. */
const MESH_USERS: Conditions[] = [WITH_MESH, { 'externalWorkloads.enabled': true }];

const CLUSTER_MESH: Requirement[] = [
  ...MESH_USERS.flatMap((user): Requirement[] => [
    {
      when: { [`${MESH}.tls.auto.method`]: ['certmanager'] },
      where: { ...user, [`${MESH}.tls.auto.enabled`]: true },
      needs: { [`${MESH}.tls.auto.certManagerIssuerRef`]: 'set' },
    },
    { when: user, needs: { [`${MESH}.tls.authMode`]: ['legacy', 'migration', 'cluster'] }, atNeed: true },
    { when: user, where: { [IDENTITIES]: ['crd', ...DOUBLE_WRITE] }, needs: { disableEndpointCRD: false } },
    { when: user, needs: { [IDENTITIES]: ['crd', ...DOUBLE_WRITE] }, until: '1.18' },
  ]),
  {
    when: { [IDENTITIES]: ['kvstore'], ...WITH_MESH },
    needs: { [`${MESH}.kvstoremesh.enabled`]: true },
    since: '1.18',
  },
  {
    when: { [KVSTORE_MODE]: ['external'] },
    needs: {
      ...WITH_MESH,
      [`${MESH}.kvstoremesh.enabled`]: true,
      [`${MESH}.replicas`]: ['1'],
      [IDENTITIES]: ['kvstore', ...DOUBLE_WRITE],
    },
  },
  meshCertificates(['server', 'admin', 'remote'], { ...WITH_MESH, [KVSTORE_MODE]: ['', 'internal'] }, '1.20'),
  meshCertificates(['server', 'admin', 'client'], { 'externalWorkloads.enabled': true }, '1.18'),
];

const OTHERS: Requirement[] = [
  {
    when: { k8sServiceHostRef: 'set' },
    where: { 'k8sServiceHostRef.name': 'set', 'k8sServiceHostRef.key': 'set' },
    needs: { k8sServiceHost: 'empty' },
  },
  {
    when: { 'authentication.mutual.spire.enabled': true },
    needs: { 'authentication.enabled': true },
    atNeed: true,
  },
  { when: { 'ciliumEndpointSlice.enabled': true }, needs: { disableEndpointCRD: false } },
  { when: { enableCiliumEndpointSlice: true }, needs: { disableEndpointCRD: false } },
  {
    when: { 'bpf.datapathMode': ['netkit', 'netkit-l2'] },
    needs: { 'bpf.tproxy': false },
    since: '1.19',
  },
  { when: { 'ipam.mode': ['eni'] }, needs: { 'eni.enabled': true }, since: '1.20' },
  { when: { 'operator.setNodeTaints': true }, needs: { 'operator.removeNodeTaints': true } },
  {
    when: { 'gke.enabled': true },
    where: { routingMode: 'set' },
    needs: { routingMode: ['native'] },
    atNeed: true,
  },
  {
    when: { 'aksbyocni.enabled': true },
    where: { routingMode: 'set', 'gke.enabled': false },
    needs: { routingMode: ['tunnel'] },
    atNeed: true,
  },
];

export const CHART_REQUIREMENTS = [...HUBBLE, ...PROXY, ...CLUSTER_MESH, ...OTHERS];
