import type { JsonType, Schema } from '../../model/index.ts';
import { MESH } from './chart-requirements.ts';
import { MONITORED } from './chart-rules.ts';

const choice = (...words: unknown[]): Schema => ({ enum: words });
const CERTIFICATE_METHODS = choice('helm', 'cronJob', 'certmanager');
const ofType = (type: JsonType, paths: string[]): Record<string, Schema> =>
  Object.fromEntries(paths.map((path) => [path, { type }]));
const MONITORS = [...MONITORED, `${MESH}.metrics`];
const CLOSED: Schema = { additionalProperties: false };

/** What the chart's own schema leaves open. */
export const REFINEMENTS: Record<string, Schema> = {
  routingMode: choice('', 'tunnel', 'native'),
  tunnelProtocol: choice('', 'vxlan', 'geneve'),
  underlayProtocol: choice('', 'auto', 'ipv4', 'ipv6'),
  identityAllocationMode: choice('crd', 'kvstore', 'doublewrite-readkvstore', 'doublewrite-readcrd'),
  serviceNoBackendResponse: choice('', 'reject', 'drop'),
  policyDenyResponse: choice('', 'none', 'icmp'),
  defaultLBServiceIPAM: choice('lbipam', 'nodeipam', 'none'),
  'bgpControlPlane.routerIDAllocation.mode': choice('default', 'ip-pool'),
  'bpf.datapathMode': choice('veth', 'netkit', 'netkit-l2', 'auto', 'lb-only'),
  'bpf.mapDynamicSizeRatio': { minimum: 0, maximum: 1 },
  'bpf.lbMapMax': { minimum: 1 },
  'cni.chainingMode': choice('', 'none', 'portmap', 'aws-cni', 'flannel', 'generic-veth'),
  'clustermesh.maxConnectedClusters': choice(255, 511),
  [`${MESH}.kvstoremesh.kvstoreMode`]: choice('internal', 'external'),
  [`${MESH}.tls.auto.method`]: CERTIFICATE_METHODS,
  'encryption.type': choice('', 'ipsec', 'wireguard', 'ztunnel'),
  'envoy.baseID': { minimum: 0, maximum: 2 ** 32 - 1 },
  'hubble.tls.auto.method': CERTIFICATE_METHODS,
  'ingressController.loadbalancerMode': choice('dedicated', 'shared'),
  'ipam.mode': choice(
    ...['', 'cluster-pool', 'kubernetes', 'multi-pool', 'crd', 'eni', 'azure', 'alibabacloud', 'delegated-plugin'],
  ),
  'loadBalancer.mode': choice('snat', 'dsr', 'hybrid'),
  'loadBalancer.algorithm': choice('random', 'maglev'),
  'loadBalancer.dsrDispatch': choice('opt', 'ipip', 'geneve'),
  'loadBalancer.acceleration': choice('disabled', 'native', 'best-effort', 'testing-only'),
  'loadBalancer.l7.backend': choice('', 'disabled', 'envoy'),
  MTU: { minimum: 0 },
  // Only templates name these, and show no type.
  ...ofType('boolean', [
    'gke.disableDefaultSnat',
    'azure.usePrimaryAddress',
    'clustermesh.disableKubernetesHostAliases',
  ]),
  ...ofType(
    'boolean',
    ['reconfigureKubelet', 'removeCbrBridge', 'revertReconfigureKubelet'].map((key) => `nodeinit.${key}`),
  ),
  ...ofType(
    'string',
    MONITORS.map((owner) => `${owner}.serviceMonitor.namespace`),
  ),
  ...ofType('string', [
    'azure.clientID',
    'azure.clientSecret',
    'hubble.metrics.tls.server.mtls.name',
    'tls.caBundle.content',
  ]),
  // These go into a ConfigMap as they are.
  extraConfig: { additionalProperties: { type: 'string' } },
  // Templates hand these to others, which read only the listed keys.
  etcd: CLOSED,
  'authentication.mutual.spire.install.agent.image': CLOSED,
  'authentication.mutual.spire.install.server.image': CLOSED,
};
