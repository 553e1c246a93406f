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
  // The agents wait for the CRDs and pod ranges that the operator hands out.
  isBootstrapWorkload: (workload) => isAgent(workload) || isOperator(workload),
  isAgent,
  taints: ['node.cilium.io/agent-not-ready'],
};
