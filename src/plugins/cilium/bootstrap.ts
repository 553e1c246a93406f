import { podValuesUnder } from '../../checks/bootstrap/pod-values.ts';
import { textAt } from '../../common/data.ts';
import { findObject } from '../../manifests/objects.ts';
import type { BootstrapKnowledge, KubeObject, PodValues, Rendering } from '../../model/index.ts';
import { isOperator } from './recognition.ts';

const SECTIONS: [name: RegExp, section: string, ...more: (keyof PodValues)[]][] = [
  [/^cilium$/, '', 'dnsPolicy'],
  [/^cilium-operator$/, 'operator', 'replicas', 'dnsPolicy', 'hostNetwork'],
  [/^cilium-envoy$/, 'envoy', 'dnsPolicy'],
  [/^cilium-node-init$/, 'nodeinit'],
  [/-generate-certs/, 'certgen'],
  [/^hubble-relay$/, 'hubble.relay', 'replicas'],
  [/^hubble-ui$/, 'hubble.ui', 'replicas'],
  [/^clustermesh-apiserver$/, 'clustermesh.apiserver', 'replicas'],
];

function podValues({ metadata }: KubeObject): PodValues | undefined {
  const [, section, ...more] = SECTIONS.find(([name]) => name.test(metadata.name)) ?? [];
  return section === undefined ? undefined : podValuesUnder(section, 'tolerations', 'nodeSelector', ...more);
}

function setting({ configMaps }: Rendering, key: string): string | undefined {
  return textAt(findObject(configMaps, 'ConfigMap', 'cilium-config'), 'data', key);
}

export const bootstrap: BootstrapKnowledge = {
  podValues,
  precedesAgent: isOperator,
  apiHostValue: 'k8sServiceHost',
  apiHost: (rendering) =>
    /^(?:https:\/\/)?(\[[^\]]+\]|[^:/\s,]+)/.exec(setting(rendering, 'k8s-api-server-urls') ?? '')?.[1],
  replacesKubeProxy: (rendering) => setting(rendering, 'kube-proxy-replacement') === 'true',
  // `portmap` chains a helper behind Cilium, not Cilium behind another plugin.
  isChained: (rendering) => !['none', 'portmap'].includes(setting(rendering, 'cni-chaining-mode') ?? 'none'),
  conditionReason: /^Cilium/,
};
