import { CHART_VERSION_UNKNOWN, tagOf, versionOfImage } from '../../checks/network/image.ts';
import { dig, mappingsAt, textAt } from '../../common/data.ts';
import { valuesWith } from '../../common/paths.ts';
import { findObject } from '../../manifests/objects.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { KubeObject, Recovered, Values } from '../../model/index.ts';
import { mergeInto } from '../../values/layers.ts';
import { listKey, maskKey } from './pools.ts';
import { recognition } from './recognition.ts';

const flag = (text: string): boolean => text === 'true';
const words = (text: string): string[] => text.match(/[^\s,]+/g) ?? [];

/** Entries of cilium-config, each with the value that it is rendered from. */
const SETTINGS: [entry: string, path: string, read: (text: string) => unknown][] = [
  ['ipam', 'ipam.mode', String],
  ['cluster-pool-ipv4-cidr', listKey('IPv4'), words],
  ['cluster-pool-ipv6-cidr', listKey('IPv6'), words],
  ['cluster-pool-ipv4-mask-size', maskKey('IPv4'), Number],
  ['cluster-pool-ipv6-mask-size', maskKey('IPv6'), Number],
  ['enable-ipv4', 'ipv4.enabled', flag],
  ['enable-ipv6', 'ipv6.enabled', flag],
  ['enable-ipv4-masquerade', 'enableIPv4Masquerade', flag],
  ['enable-ipv6-masquerade', 'enableIPv6Masquerade', flag],
  ['enable-ip-masq-agent', 'ipMasqAgent.enabled', flag],
  ['enable-bpf-masquerade', 'bpf.masquerade', flag],
  ['ipv4-native-routing-cidr', 'ipv4NativeRoutingCIDR', String],
  ['ipv6-native-routing-cidr', 'ipv6NativeRoutingCIDR', String],
  ['routing-mode', 'routingMode', String],
  ['tunnel-protocol', 'tunnelProtocol', String],
  ['auto-direct-node-routes', 'autoDirectNodeRoutes', flag],
  ['cni-chaining-mode', 'cni.chainingMode', String],
  ['kube-proxy-replacement', 'kubeProxyReplacement', String],
  ['k8s-api-server-urls', 'k8s.apiServerURLs', String],
  ['k8s-kubeconfig-path', 'kubeConfigPath', String],
  ['enable-policy', 'policyEnforcementMode', String],
  ['bpf-lb-mode', 'loadBalancer.mode', String],
  ['mtu', 'MTU', Number],
];

function endpointOf(container: unknown): Values {
  const variable = (name: string): unknown =>
    mappingsAt(container, 'env').findLast((each) => each.name === `KUBERNETES_SERVICE_${name}`);
  const reference = dig(variable('HOST'), 'valueFrom', 'configMapKeyRef');
  if (reference)
    return { k8sServiceHostRef: { name: textAt(reference, 'name') ?? '', key: textAt(reference, 'key') ?? '' } };
  return {
    k8sServiceHost: textAt(variable('HOST'), 'value') ?? '',
    k8sServicePort: textAt(variable('PORT'), 'value') ?? '',
  };
}

export function recover(objects: readonly KubeObject[], chartVersion?: string): Recovered | undefined {
  const config = findObject(objects, 'ConfigMap', 'cilium-config');
  const agent = objects.find(recognition.isAgent);
  if (!config || !agent) return undefined;
  const container = containerNamed(agent, 'cilium-agent');

  const values = endpointOf(container);
  for (const [entry, path, read] of SETTINGS) {
    const text = textAt(config, 'data', entry);
    if (text !== undefined) mergeInto(values, valuesWith(path, read(text)));
  }
  // The chart itself refuses a native mode without this range, except in the cloud modes where it picks that mode.
  if (values.routingMode === 'native' && !values.ipv4NativeRoutingCIDR) values.ipMasqAgent = { enabled: true };
  const tag = tagOf(container?.image);
  if (chartVersion && tag) values.image = { tag, repository: container?.image?.split(`:${tag}`)[0] };
  const holders: Recovered['holders'] = [
    ...SETTINGS.map(([, path]): [string, KubeObject] => [path, config]),
    ...['k8sServiceHost', 'k8sServicePort', 'image.tag'].map((path): [string, KubeObject] => [path, agent]),
  ];
  return {
    values,
    holders,
    version: versionOfImage(container?.image),
    outcomes: chartVersion ? [] : [CHART_VERSION_UNKNOWN],
  };
}
