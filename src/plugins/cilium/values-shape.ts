import type { MovedKey } from '../../model/configuration.ts';
import type { Shape } from '../../model/shape.ts';
import type { Values } from '../../model/values.ts';
import { hasFields, oneOf, shapeAt } from '../../profiles/shapes/build.ts';
import { shapeOfOutline } from '../../profiles/shapes/outline.ts';
import { KEYS } from './keys.ts';

export const movedKeys: MovedKey[] = [
  {
    from: 'tunnel',
    to: 'routingMode',
    since: '1.15',
    advice: 'For disabled write routingMode: native; else set tunnelProtocol.',
  },
  { from: 'enableK8sEventHandover', since: '1.15' },
  { from: 'enableCnpStatusUpdates', since: '1.15' },
  { from: 'clustermesh.apiserver.tls.ca', to: 'tls.ca', since: '1.15' },
  ...['keyFile', 'mountPath', 'secretName', 'interface'].map((key) => ({
    from: `encryption.${key}`,
    to: `encryption.ipsec.${key}`,
    since: '1.16',
  })),
  { from: 'proxy', to: 'envoy', since: '1.16' },
  { from: 'endpointStatus', since: '1.16' },
  { from: 'remoteNodeIdentity', since: '1.16' },
  { from: 'containerRuntime', since: '1.16' },
  { from: 'enableCiliumEndpointSlice', to: 'ciliumEndpointSlice.enabled', since: '1.18' },
  { from: 'ciliumEndpointSlice.sliceMode', since: '1.18' },
  ...['enabled', 'cidr', 'allowRemoteNodeIdentities'].map((key) => ({
    from: `encryption.strictMode.${key}`,
    to: `encryption.strictMode.egress.${key}`,
    since: '1.20',
  })),
  { from: 'clustermesh.enableMCSAPISupport', to: 'clustermesh.mcsapi.enabled', since: '1.20' },
];

/** Values that the chart passes on unchecked and the agent then refuses. */
function choices(): Record<string, Shape> {
  return {
    kubeProxyReplacement: 'scalar',
    routingMode: oneOf('', 'tunnel', 'native'),
    tunnelProtocol: oneOf('', 'vxlan', 'geneve'),
    policyEnforcementMode: oneOf('default', 'always', 'never'),
    'encryption.type': oneOf('ipsec', 'wireguard', 'ztunnel'),
    'ipam.mode': oneOf(
      'cluster-pool',
      'kubernetes',
      'multi-pool',
      'crd',
      'eni',
      'azure',
      'alibabacloud',
      'delegated-plugin',
    ),
    'loadBalancer.mode': oneOf('snat', 'dsr', 'hybrid'),
    'hubble.tls.auto.method': oneOf('helm', 'cronJob', 'certmanager'),
    // Helm gives this to every subchart.
    global: 'any',
  };
}

export function valuesShape(version: string): Shape {
  const root = shapeOfOutline(KEYS, version);
  for (const [path, shape] of Object.entries(choices())) {
    const steps = path.split('.');
    const parent = shapeAt(root, steps.slice(0, -1));
    if (hasFields(parent)) parent.fields[steps.at(-1) ?? ''] = shape;
  }
  return root;
}

export function chartDefaults(): Values {
  return {
    cluster: { name: 'default', id: 0 },
    hubble: { enabled: true },
    ipv4: { enabled: true },
    ipv6: { enabled: false },
    enableIPv6Masquerade: true,
    kubeProxyReplacement: 'false',
    l7Proxy: true,
    ipam: {
      mode: 'cluster-pool',
      operator: {
        clusterPoolIPv4PodCIDRList: ['10.0.0.0/8'],
        clusterPoolIPv4MaskSize: 24,
        clusterPoolIPv6PodCIDRList: ['fd00::/104'],
        clusterPoolIPv6MaskSize: 120,
      },
    },
  };
}
