import { hasContainer } from '../../manifests/workloads.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Recognition } from '../../model/plugin.ts';
import { WORKLOAD_NAMESPACE } from './resources.ts';

export function isOperator(workload: KubeObject): boolean {
  if (workload.kind !== 'Deployment') return false;
  return workload.metadata.name === 'tigera-operator' || hasContainer(workload, 'tigera-operator');
}

export const recognition: Recognition = {
  chartNames: ['tigera-operator'],
  // The uninstall hook takes the pod network down while it runs, so it cannot depend on it.
  isBootstrapWorkload: (workload) =>
    isOperator(workload) || (workload.kind === 'Job' && workload.metadata.name === 'tigera-operator-uninstall'),
  isAgent: ({ metadata }) => metadata.name === 'calico-node' && metadata.namespace === WORKLOAD_NAMESPACE,
  taints: [],
};
