import { versionOfImage } from '../../checks/network/image.ts';
import { environmentValue } from '../../manifests/pod-spec.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { ClusterFacts, DataPath, KubeObject, NetworkKnowledge } from '../../model/index.ts';
import { calicoDataPath, encapsulationOf, felixIn, livePoolsIn } from '../calico/data-path.ts';
import { sharedNetwork } from '../calico/network.ts';
import { recognition } from './recognition.ts';

function dataPath(objects: readonly KubeObject[], facts: ClusterFacts, version?: string): Partial<DataPath> {
  const container = containerNamed(objects.find(recognition.isAgent), 'calico-node');
  if (!container) return {};
  const variable = (name: string): string | undefined => environmentValue(container, name, objects);
  const backend = variable('CALICO_NETWORKING_BACKEND') ?? 'bird';
  const spec = { vxlanMode: variable('CALICO_IPV4POOL_VXLAN'), ipipMode: variable('CALICO_IPV4POOL_IPIP') };
  const cidr = variable('CALICO_IPV4POOL_CIDR') ?? facts.kubeadm?.podSubnet[0] ?? '192.168.0.0/16';
  const live = livePoolsIn(objects);
  const setup = {
    pools: backend === 'none' ? [] : live.length > 0 ? live : [{ cidr, encapsulation: encapsulationOf({ spec }) }],
    bgp: backend === 'bird',
    typha: (variable('FELIX_TYPHAK8SSERVICENAME') ?? 'none') !== 'none',
    dataplane: variable('FELIX_BPFENABLED') === 'true' ? 'BPF' : 'Iptables',
    felix: felixIn(objects),
    detection: variable('IP_AUTODETECTION_METHOD') ?? 'first-found',
    version: version ?? versionOfImage(container.image),
  };
  return {
    ...calicoDataPath(
      setup,
      "Set calico-node's variable IP_AUTODETECTION_METHOD to kubernetes-internal-ip, in node.env.",
    ),
    mtu: { path: 'mtu', value: Number(variable('FELIX_VXLANMTU')) || undefined },
    cni: { file: '10-calico.conflist', sharesFolder: backend === 'none' },
  };
}

export const calicoManifestNetwork: NetworkKnowledge = { ...sharedNetwork, dataPath };
