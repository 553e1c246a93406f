import { dig } from '../../common/data.ts';
import { atLeast, parseVersion } from '../../common/versions.ts';
import { findObject } from '../../manifests/objects.ts';
import type { ClusterFacts, KubeObject, ProfileChoice, Values } from '../../model/index.ts';

const DATA_PATH_KEYS = ['ipPools', 'bgp', 'linuxDataplane'];

export function chooseProfile(
  facts: ClusterFacts,
  values: Values,
  daemonSets: readonly KubeObject[],
  version?: string,
): ProfileChoice {
  // The profiles for MicroK8s and nftables serve nothing older.
  const isRecent = !version || !parseVersion(version) || atLeast(version, '3.31');
  const { platform, podCidrs = [] } = facts;
  const runs = (name: string): boolean => findObject(daemonSets, 'DaemonSet', name) !== undefined;
  const choice = (profile: string, reason: string): ProfileChoice => ({ profile, reason });

  if (platform === 'eks' && runs('aws-node'))
    return choice('calico-eks-policy', 'this is EKS with its own plugin running');
  if (platform === 'aks' && runs('azure-cns'))
    return choice('calico-aks-policy', 'this is AKS with its own plugin running');
  if (platform === 'eks' || platform === 'aks')
    return choice(`calico-${platform}`, `this is ${platform.toUpperCase()} with no plugin`);

  const installation = dig(values, 'installation');
  if (dig(installation, 'cni') || DATA_PATH_KEYS.some((key) => dig(installation, 'calicoNetwork', key) !== undefined)) {
    return choice('calico', 'the values choose the data path themselves');
  }
  if (platform === 'microk8s' && isRecent) return choice('calico-microk8s', 'this is a MicroK8s cluster');
  const ipv6 = podCidrs.filter((range) => range.includes(':')).length;
  if (ipv6 > 0 && ipv6 < podCidrs.length)
    return choice('calico-dual-stack', 'the cluster has pod CIDRs of both families');
  if (ipv6 > 0) return choice('calico-ipv6', 'the cluster has only an IPv6 pod CIDR');
  if (platform && ['kind', 'k3s', 'rke2', 'talos'].includes(platform))
    return choice(`calico-${platform}`, `this is a ${platform} cluster`);
  if (facts.kubeProxy && facts.kubeProxyMode === 'nftables' && isRecent)
    return choice('calico-nftables', 'kube-proxy is in nftables mode');
  return choice('calico-vxlan', 'VXLAN asks nothing of the network between the nodes');
}
