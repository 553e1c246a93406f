// The combinations with which the agent stops as it starts, over the keys of `agentValues`.

import { FAMILIES } from '../../common/cidr.ts';
import type { Conditions, Requirement } from './requirements.ts';

const NATIVE = { routingMode: ['native'] };
const TUNNEL = { routingMode: ['tunnel'] };
const DSR = { 'loadBalancer.mode': ['dsr', 'hybrid'] };
const BPF_MASQUERADE = { 'bpf.masquerade': true };
const ENCRYPTED = { 'encryption.enabled': true };
const IPSEC = { 'encryption.type': ['ipsec'] };
const EGRESS_GATEWAY = { 'egressGateway.enabled': true };
const DELEGATED = { 'ipam.mode': ['delegated-plugin'] };

function needsNodePorts(when: Conditions, where: Conditions = {}): Requirement {
  return { when, where: { ...where, nodePorts: false }, needs: { kubeProxyReplacement: true } };
}

const ROUTING: Requirement[] = [
  { when: { autoDirectNodeRoutes: true }, needs: NATIVE },
  { when: { directRoutingSkipUnreachable: true }, needs: { autoDirectNodeRoutes: true } },
  { when: { installNoConntrackIptablesRules: true }, needs: { ...NATIVE, 'ipv4.enabled': true } },
  { when: { installNoConntrackIptablesRules: true }, where: { masquerading: true }, needs: BPF_MASQUERADE },
  needsNodePorts({ installNoConntrackIptablesRules: true }),
  { when: { 'nat46x64Gateway.enabled': true }, needs: { 'ipv4.enabled': true, 'ipv6.enabled': true } },
  ...FAMILIES.flatMap((family): Requirement[] => {
    const [name, bigTcp] = [family.toLowerCase(), { [`enable${family}BIGTCP`]: true }];
    return [
      { when: { underlayProtocol: [name] }, needs: { [`${name}.enabled`]: true }, since: '1.20' },
      { when: bigTcp, needs: NATIVE, until: '1.19' },
      { when: bigTcp, needs: { 'bpf.hostLegacyRouting': false } },
      { when: { ...bigTcp, ...ENCRYPTED }, where: IPSEC, needs: { 'encryption.type': ['wireguard'] } },
    ];
  }),
  {
    when: { 'bandwidthManager.bbr': true },
    where: { 'bandwidthManager.enabled': true, 'bandwidthManager.bbrHostNamespaceOnly': false },
    needs: { 'bpf.hostLegacyRouting': false },
  },
];

const ADDRESSES: Requirement[] = [
  { when: { 'ipam.mode': ['eni'] }, needs: NATIVE, atNeed: true, unsureSince: '1.20' },
  { when: { 'ipam.mode': ['eni'] }, needs: { 'ipv6.enabled': false }, atNeed: true, until: '1.20' },
  { when: DELEGATED, needs: { 'endpointHealthChecking.enabled': false } },
  {
    when: DELEGATED,
    needs: { 'envoyConfig.enabled': false, 'ingressController.enabled': false, 'gatewayAPI.enabled': false },
    unsureSince: '1.19',
  },
  ...['ipv4', 'ipv6'].flatMap((family): Requirement[] => {
    const router: Conditions = { [`extraConfig.local-router-${family}`]: 'set' };
    return [
      { when: DELEGATED, where: { [`${family}.enabled`]: true }, needs: router },
      { when: router, needs: { ...NATIVE, 'endpointRoutes.enabled': true } },
    ];
  }),
];

const MASQUERADING: Requirement[] = [
  { ...needsNodePorts(BPF_MASQUERADE, { masquerading: true }), until: '1.19' },
  {
    when: BPF_MASQUERADE,
    where: { masquerading: true },
    needs: { egressMasqueradeInterfaces: 'empty', enableMasqueradeRouteSource: false },
  },
  { when: BPF_MASQUERADE, where: { masquerading: false, 'ipv4.enabled': true }, needs: { enableIPv4Masquerade: true } },
  {
    when: BPF_MASQUERADE,
    where: { masquerading: false, 'ipv4.enabled': false },
    needs: { enableIPv6Masquerade: true },
  },
  { when: { 'ipMasqAgent.enabled': true }, needs: BPF_MASQUERADE },
  { when: EGRESS_GATEWAY, needs: BPF_MASQUERADE },
  { when: EGRESS_GATEWAY, needs: { enableIPv4Masquerade: true, 'ipv4.enabled': true }, unsureSince: '1.20' },
  {
    when: EGRESS_GATEWAY,
    where: { underlayProtocol: ['ipv6'] },
    needs: { underlayProtocol: ['ipv4'] },
    unsureSince: '1.20',
  },
  { when: EGRESS_GATEWAY, needs: { 'ciliumEndpointSlice.enabled': false }, unsureSince: '1.19' },
  // Without a store of its own, the agent falls back on CRDs.
  {
    when: EGRESS_GATEWAY,
    where: { 'etcd.enabled': true },
    needs: { identityAllocationMode: ['crd'] },
    unsureSince: '1.19',
  },
];

const LOAD_BALANCING: Requirement[] = [
  {
    when: { ...DSR, ...TUNNEL },
    where: { nodePorts: true },
    needs: { tunnelProtocol: ['geneve'], 'loadBalancer.dsrDispatch': ['geneve'] },
  },
  {
    when: { 'bpf.lbModeAnnotation': true, ...TUNNEL },
    where: { nodePorts: true, 'loadBalancer.mode': ['', 'snat'] },
    needs: { tunnelProtocol: ['geneve'], 'loadBalancer.dsrDispatch': ['geneve'] },
    unsureSince: '1.19',
  },
  {
    when: { 'loadBalancer.dsrDispatch': ['geneve'] },
    where: { nodePorts: true, ...DSR, ...NATIVE },
    needs: { tunnelProtocol: ['geneve'] },
  },
  {
    when: { 'loadBalancer.mode': ['hybrid'] },
    where: { nodePorts: true },
    needs: { 'bpf.lbModeAnnotation': false },
  },
  {
    when: { 'loadBalancer.acceleration': ['native', 'best-effort'] },
    where: { nodePorts: true, ...TUNNEL, underlayProtocol: ['ipv6'] },
    needs: { underlayProtocol: ['ipv4'] },
  },
];

const ENCRYPTION: Requirement[] = [
  { when: ENCRYPTED, where: { 'encryption.type': 'empty' }, needs: { 'encryption.type': 'set' } },
  {
    when: { 'hostFirewall.enabled': true, ...ENCRYPTED },
    where: IPSEC,
    needs: { 'encryption.type': ['wireguard'] },
    unsureSince: '1.20',
  },
  {
    when: IPSEC,
    where: {
      ...ENCRYPTED,
      l7Proxy: true,
      'dnsProxy.enableTransparentMode': ['false'],
      'extraConfig.dnsproxy-insecure-skip-transparent-mode-check': false,
    },
    needs: { 'dnsProxy.enableTransparentMode': true },
    atNeed: true,
  },
  { when: { 'encryption.strictMode.ingress.enabled': true }, needs: TUNNEL, unsureSince: '1.20' },
  {
    when: { 'encryption.strictMode.ingress.enabled': true },
    where: { ...ENCRYPTED, ...IPSEC },
    needs: { 'encryption.type': ['wireguard'] },
    unsureSince: '1.20',
  },
  ...['encryption.strictMode', 'encryption.strictMode.egress'].map(
    (mode): Requirement => ({ when: { [`${mode}.enabled`]: true }, needs: { [`${mode}.cidr`]: 'set' } }),
  ),
];

const EVENT_LIMITS = ['rateLimit', 'burstLimit'].map((limit) => `bpf.events.default.${limit}`);

export const AGENT_REQUIREMENTS: Requirement[] = [
  ...ROUTING,
  ...ADDRESSES,
  ...MASQUERADING,
  ...LOAD_BALANCING,
  ...ENCRYPTION,
  ...EVENT_LIMITS.map(
    (limit, index): Requirement => ({ when: { [limit]: 'set' }, needs: { [`${EVENT_LIMITS[1 - index]}`]: 'set' } }),
  ),
  { when: { 'vtep.enabled': true }, needs: { 'vtep.endpoint': 'set', 'vtep.cidr': 'set', 'vtep.mac': 'set' } },
];

/** What Cilium's documentation asks for. The agent may start without it, and the feature then does not work. */
export const PREREQUISITES: Requirement[] = [
  { when: { 'eni.enabled': true }, needs: { 'ipam.mode': ['eni'] }, until: '1.19' },
  ...['gatewayAPI', 'ingressController', 'l2announcements', 'egressGateway'].map((feature) =>
    needsNodePorts({ [`${feature}.enabled`]: true }),
  ),
  {
    when: { 'bandwidthManager.bbr': true },
    where: { 'bandwidthManager.enabled': true, 'bandwidthManager.bbrHostNamespaceOnly': false, masquerading: true },
    needs: BPF_MASQUERADE,
  },
];
