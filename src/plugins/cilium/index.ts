import { FAMILIES } from '../../common/cidr.ts';
import { textAt } from '../../common/data.ts';
import { findObject } from '../../manifests/objects.ts';
import type { KubeObject, Lifecycle, NetworkSetting, Plugin } from '../../model/index.ts';
import { bootstrap } from './bootstrap.ts';
import { configuration } from './configuration.ts';
import { recognition } from './recognition.ts';

const POOL = 'ipam.operator.clusterPool';

function settings(objects: readonly KubeObject[]): NetworkSetting[] {
  const config = findObject(objects, 'ConfigMap', 'cilium-config');
  if (!config) return [];
  const at = (key: string): string | undefined => textAt(config, 'data', key);
  const list = (key: string): string[] => at(key)?.split(/[ ,]+/) ?? [];
  return [
    {
      what: 'address families',
      path: at('enable-ipv4') === 'true' ? 'ipv6.enabled' : 'ipv4.enabled',
      value: FAMILIES.filter((family) => at(`enable-${family.toLowerCase()}`) === 'true'),
      change: 'fixed',
    },
    { what: 'IPAM mode', path: 'ipam.mode', value: at('ipam'), change: 'fixed' },
    ...['IPv4', 'IPv6'].flatMap((family): NetworkSetting[] => {
      const key = `cluster-pool-${family.toLowerCase()}`;
      return [
        { what: `${family} pool`, path: `${POOL}${family}PodCIDRList`, value: list(`${key}-cidr`), change: 'fixed' },
        {
          what: `${family} block size`,
          path: `${POOL}${family}MaskSize`,
          value: list(`${key}-mask-size`),
          change: 'fixed',
        },
      ];
    }),
    { what: 'routing mode', path: 'routingMode', value: at('routing-mode'), change: 'disruptive' },
    { what: 'tunnel protocol', path: 'tunnelProtocol', value: at('tunnel-protocol'), change: 'disruptive' },
    { what: 'MTU', path: 'MTU', value: at('mtu'), change: 'disruptive' },
    {
      what: 'kube-proxy replacement',
      path: 'kubeProxyReplacement',
      value: at('kube-proxy-replacement'),
      change: 'disruptive',
    },
    { what: 'data path', path: 'bpf.datapathMode', value: at('datapath-mode'), change: 'disruptive' },
  ];
}

const GATEWAY_KINDS = ['gatewayclasses', 'gateways', 'httproutes', 'grpcroutes', 'referencegrants'];

const checkCluster: Lifecycle['checkCluster'] = (objects, { crds }) => {
  if (textAt(findObject(objects, 'ConfigMap', 'cilium-config'), 'data', 'enable-gateway-api') !== 'true') return {};
  const rule = 'gateway-crds-missing';
  if (!crds) return { notChecked: [{ rule, reason: "the cluster's CRDs are not known" }] };
  const missing = GATEWAY_KINDS.filter((kind) => !crds.includes(`${kind}.gateway.networking.k8s.io`));
  const message = `The Gateway API is on, and the cluster has no CRD for ${missing.join(', ')}, so cilium-operator will leave it off.`;
  const hint = "Apply the Gateway API's CRDs first. If they come later, restart cilium-operator and the agents.";
  return { findings: missing.length > 0 ? [{ rule, path: 'gatewayAPI.enabled', message, hint }] : [] };
};

// Cilium's operator hands out addresses but does not manage the agents, so Helm stays in charge.
const lifecycle: Lifecycle = {
  release: 'cilium',
  namespace: 'kube-system',
  charts: { upstream: { repo: 'https://helm.cilium.io/', name: 'cilium' } },
  crdGroups: ['cilium.io'],
  boundaries: [],
  eachMinor: {
    change: 'Cilium supports moving only one minor version at a time, after its pre-flight check',
    steps: [
      'Move to the newest patch of the running minor version.',
      "Read the upgrade notes of the target version, and run the chart's pre-flight check.",
      'Set upgradeCompatibility to the minor version that was first installed.',
    ],
  },
  settings,
  checkCluster,
  leftovers: [
    '/etc/cni/net.d/05-cilium.conflist',
    'the cilium_* interfaces with their routes',
    'eBPF programs, and their maps in /sys/fs/bpf',
  ],
};

export const cilium: Plugin = { name: 'cilium', title: 'Cilium', recognition, configuration, bootstrap, lifecycle };
