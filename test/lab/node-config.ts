import { busyboxImage } from './images.ts';
import { type Layout, serviceIp } from './layout.ts';

// Lowering an OOM score takes CAP_SYS_RESOURCE, which root in a sandbox often lacks. Neither program may try.
export const containerdConfig = `version = 2
root = "/var/lib/containerd"
state = "/run/containerd"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${busyboxImage}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = { bin_dir = "/opt/cni/bin", conf_dir = "/etc/cni/net.d" }
`;

/** The machine is shared, so a node reserves nothing and does not react to its state. It goes over what kubeadm writes. */
export const sharedMachineConfig = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  oomScoreAdj: 0,
  nodeStatusUpdateFrequency: '1s',
  nodeStatusReportFrequency: '5m',
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: ['none'],
  failSwapOn: false,
  evictionHard: { 'memory.available': '0%' },
  imageGCHighThresholdPercent: 100,
  localStorageCapacityIsolation: false,
};

export function kubeletConfig(layout: Layout): object {
  return {
    ...sharedMachineConfig,
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    // Only the lab's own network can reach the kubelet.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    clusterDomain: 'cluster.local',
    clusterDNS: [serviceIp(layout, 10)],
  };
}
