import { FAMILIES } from '../../common/cidr.ts';
import type { Configuration, MovedKey, Schema } from '../../model/index.ts';
import { generatedData } from '../../profiles/known-charts.ts';
import { refined } from '../../values/schema.ts';
import releases from './data/releases.json' with { type: 'json' };
import schemas from './data/schemas.json' with { type: 'json' };
import { listKey, maskKey, podRanges, takePodRanges } from './pools.ts';
import { recover } from './recover.ts';
import { ENDPOINT, hasIndirectEndpoint, routingMode, rules } from './rules.ts';

const movedKeys: MovedKey[] = [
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
const CHOICES: Record<string, Schema> = {
  routingMode: { enum: ['', 'tunnel', 'native'] },
  tunnelProtocol: { enum: ['', 'vxlan', 'geneve'] },
  policyEnforcementMode: { enum: ['default', 'always', 'never'] },
  'encryption.type': { enum: ['ipsec', 'wireguard', 'ztunnel'] },
  'ipam.mode': {
    enum: ['cluster-pool', 'kubernetes', 'multi-pool', 'crd', 'eni', 'azure', 'alibabacloud', 'delegated-plugin'],
  },
  'loadBalancer.mode': { enum: ['snat', 'dsr', 'hybrid'] },
  'hubble.tls.auto.method': { enum: ['helm', 'cronJob', 'certmanager'] },
};

export const configuration: Configuration = {
  data: generatedData(releases, schemas),
  minors: {
    '1.17': { kubernetes: { min: '1.29', max: '1.32' }, deprecated: true },
    '1.18': { kubernetes: { min: '1.30', max: '1.33' }, deprecated: true },
    '1.19': { kubernetes: { min: '1.32', max: '1.35' } },
  },
  resources: {},
  refine: (schema) => refined(schema, CHOICES),
  defaultsUsed: [
    ...[
      'cluster.name',
      'cluster.id',
      'hubble.enabled',
      'authentication.enabled',
      'kubeProxyReplacement',
      'l7Proxy',
      'ipam.mode',
    ],
    ...FAMILIES.flatMap((family) => [`${family.toLowerCase()}.enabled`, listKey(family), maskKey(family)]),
  ],
  movedKeys,
  podRanges,
  takePodRanges,
  rules,
  recover,
  effective: ({ values }) => ({
    ...values,
    routingMode: routingMode(values),
    tunnelProtocol: values.tunnelProtocol || 'vxlan',
    k8sServiceHost: values.k8sServiceHost || (hasIndirectEndpoint(values) ? '(from another key)' : ''),
  }),
  apiEndpointKeys: (values) => (hasIndirectEndpoint(values) ? undefined : ENDPOINT),
};
