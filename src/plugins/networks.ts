import { distinctBy } from '../common/collections.ts';
import type { NetworkKnowledge, Plugin, Traces } from '../model/index.ts';
import { calicoNetwork } from './calico/network.ts';
import { calicoManifestNetwork } from './calico-manifest/network.ts';
import { ciliumNetwork } from './cilium/network.ts';
import { flannelNetwork } from './flannel/network.ts';

/** Apart from the registry, so that the post-renderer does not carry it. */
const NETWORKS: Record<string, NetworkKnowledge> = {
  calico: calicoNetwork,
  'calico-manifest': calicoManifestNetwork,
  flannel: flannelNetwork,
  cilium: ciliumNetwork,
};

export function networkOf({ name }: Plugin): NetworkKnowledge {
  return NETWORKS[name] ?? { signs: [] };
}

/** Of every plugin whose remains may be found on a node. */
export const allTraces: Traces[] = distinctBy(
  [
    ...Object.values(NETWORKS).flatMap(({ traces }) => traces ?? []),
    { title: 'Weave Net', type: 'weave-net', file: '10-weave.conflist', devices: /^(weave|vxlan-6784)$/ },
    { title: 'kube-router', type: 'kube-router', file: '10-kuberouter.conflist', devices: /^kube-bridge$/ },
  ],
  ({ type }) => type,
);
