import { hasContainer } from '../../manifests/workloads.ts';
import type { KubeObject, Recognition } from '../../model/index.ts';

function isAgent(workload: KubeObject): boolean {
  if (workload.kind !== 'DaemonSet') return false;
  return workload.metadata.name === 'cilium' || hasContainer(workload, 'cilium-agent');
}

export function isOperator(workload: KubeObject): boolean {
  if (workload.kind !== 'Deployment') return false;
  return workload.metadata.name === 'cilium-operator' || hasContainer(workload, 'cilium-operator');
}

export const recognition: Recognition = {
  chartNames: ['cilium'],
  telltaleKeys: [
    ...['kubeProxyReplacement', 'k8sServiceHost', 'routingMode', 'tunnelProtocol', 'autoDirectNodeRoutes', 'ipam'],
    ...['ipv4NativeRoutingCIDR', 'ipv6NativeRoutingCIDR', 'enableIPv4Masquerade', 'bpf', 'hubble', 'clustermesh'],
    ...['bgpControlPlane', 'l2announcements', 'l7Proxy', 'socketLB', 'bandwidthManager', 'endpointRoutes'],
    ...['rollOutCiliumPods', 'policyEnforcementMode', 'hostFirewall', 'egressGateway', 'aksbyocni', 'eni'],
  ],
  otherPublishers: /bitnami|truecharts/,
  repackaged: [
    {
      name: 'rke2-cilium',
      defaults: {
        ipam: { mode: 'kubernetes' },
        cni: { chainingMode: 'portmap', exclusive: false },
        hubble: { enabled: false },
        envoy: { enabled: false },
      },
      filledIn: [],
      ownKeys: ['portmapPlugin'],
    },
  ],
  // The agents wait for the CRDs and pod CIDRs that the operator hands out.
  isBootstrapWorkload: (workload) => isAgent(workload) || isOperator(workload),
  isAgent,
  taints: ['node.cilium.io/agent-not-ready'],
};
