import type { MovedKey } from '../../model/index.ts';

const PART_OF_REPLACEMENT = 'Remove it: kubeProxyReplacement: true turns this on.';
const ALWAYS_ON = 'Remove it: this is now always on.';
const MANAGED_ETCD = [
  ...['managed', 'k8sService', 'clusterDomain', 'clusterSize', 'image', 'extraArgs', 'resources', 'nodeSelector'],
  ...['tolerations', 'podAnnotations', 'podLabels', 'podDisruptionBudget', 'priorityClassName', 'updateStrategy'],
];
const MESH_TLS = 'clustermesh.apiserver.tls';

/** Under each version, the keys that it stopped reading: with the key that took their place, or with advice. */
const REMOVED: Record<string, Record<string, Omit<MovedKey, 'from' | 'since'>>> = {
  '1.14': {
    'bpf.clockProbe': { to: 'bpfClockProbe' },
    'hubble.peerService.enabled': { advice: ALWAYS_ON },
    'hubble.tls.ca': { to: 'tls.ca' },
    installIptablesRules: {},
    sockops: {},
    ...each(['IPv4', 'IPv6'], (family) => [
      `ipam.operator.clusterPool${family}PodCIDR`,
      { to: `ipam.operator.clusterPool${family}PodCIDRList` },
    ]),
  },
  '1.15': {
    tunnel: { to: 'routingMode', advice: 'For disabled write routingMode: native; else set tunnelProtocol.' },
    enableK8sEventHandover: {},
    enableCnpStatusUpdates: {},
    [`${MESH_TLS}.ca`]: { to: 'tls.ca' },
    ...each(['etcd', 'kvstoremesh'], (part) => [
      `clustermesh.apiserver.${part}.image`,
      { advice: 'Remove it: that container now runs clustermesh.apiserver.image.' },
    ]),
  },
  '1.16': {
    ...each(['keyFile', 'mountPath', 'secretName', 'interface'], (key) => [
      `encryption.${key}`,
      { to: `encryption.ipsec.${key}` },
    ]),
    proxy: { to: 'envoy', advice: 'Move proxy.prometheus to envoy.prometheus, and remove the rest.' },
    endpointStatus: {},
    remoteNodeIdentity: { advice: ALWAYS_ON },
    containerRuntime: {},
    'egressGateway.installRoutes': {},
    'operator.skipCNPStatusStartupClean': {},
    'serviceAccounts.etcd': {},
    ...each(MANAGED_ETCD, (key) => [
      `etcd.${key}`,
      { advice: 'Remove it: the chart no longer runs etcd. List your own in etcd.endpoints.' },
    ]),
  },
  '1.17': {
    bgp: {
      to: 'bgpControlPlane',
      advice: "Set bgpControlPlane.enabled, and describe the peers in Cilium's BGP resources.",
    },
    'encryption.wireguard.userspaceFallback': {},
  },
  '1.17.6': { externalIPs: { to: 'kubeProxyReplacement', advice: PART_OF_REPLACEMENT } },
  '1.18': {
    enableCiliumEndpointSlice: { to: 'ciliumEndpointSlice.enabled' },
    'ciliumEndpointSlice.sliceMode': {},
    enableK8sTerminatingEndpoint: { advice: ALWAYS_ON },
    enableRuntimeDeviceDetection: { advice: ALWAYS_ON },
    'eni.updateEC2AdapterLimitViaAPI': { advice: ALWAYS_ON },
    externalWorkloads: {},
    highScaleIPcache: {},
    hostPort: { to: 'kubeProxyReplacement', advice: PART_OF_REPLACEMENT },
    'hubble.relay.dialTimeout': {},
    'l2NeighDiscovery.refreshPeriod': {},
    'loadBalancer.experimental': {},
  },
  '1.19': {
    'nodePort.enabled': { to: 'kubeProxyReplacement', advice: PART_OF_REPLACEMENT },
    sessionAffinity: { advice: ALWAYS_ON },
    svcSourceRangeCheck: { advice: ALWAYS_ON },
    enableK8sEndpointSlice: { advice: ALWAYS_ON },
    'loadBalancer.protocolDifferentiation': { advice: ALWAYS_ON },
    customCalls: {},
    [`${MESH_TLS}.client`]: {},
  },
  '1.19.3': { enableTunnelBIGTCP: {} },
  '1.19.5': {
    'l2podAnnouncements.interface': { to: 'l2podAnnouncements.interfacePattern' },
    'loadBalancer.standalone': {},
  },
  '1.20': {
    ...each(['enabled', 'cidr', 'allowRemoteNodeIdentities'], (key) => [
      `encryption.strictMode.${key}`,
      { to: `encryption.strictMode.egress.${key}` },
    ]),
    'clustermesh.enableMCSAPISupport': { to: 'clustermesh.mcsapi.enabled' },
    ...each(['admin', 'remote', 'server.cert', 'server.key', 'enableSecrets'], (key) => [
      `${MESH_TLS}.${key}`,
      { advice: `Remove it. Create the Secrets yourself, or set ${MESH_TLS}.auto.enabled.` },
    ]),
    'encryption.ipsec.encryptedOverlay': {},
    'hubble.redact.kafka': {},
    'preflight.tofqdnsPreCache': {},
  },
};

function each<T>(names: string[], entry: (name: string) => [string, T]): Record<string, T> {
  return Object.fromEntries(names.map(entry));
}

export const movedKeys: MovedKey[] = Object.entries(REMOVED).flatMap(([since, keys]) =>
  Object.entries(keys).map(([from, rest]) => ({ from, since, ...rest })),
);
