import { mappingsAt } from '../common/data.ts';
import { podLabelsOf, podSpecOf } from '../manifests/workloads.ts';
import type { KubeObject, Node } from '../model/index.ts';

/** A kubelet with an external cloud provider carries it until a cloud controller has filled in the Node. */
export const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';

const CLOUD_CONTROLLER = /cloud-(controller|provider|node-manager)|(^|-)(ccm|cpi)(-|$)/;

export function isUninitialized(node: Node): boolean {
  return node.spec?.taints?.some(({ key }) => key === UNINITIALIZED) ?? false;
}

/** Nothing in the API marks one, so this goes by the names that cloud controllers have. */
export function isCloudController(workload: KubeObject): boolean {
  const names = [
    workload.metadata.name,
    ...Object.values(podLabelsOf(workload)),
    ...mappingsAt(podSpecOf(workload), 'containers').map(({ name }) => name),
  ];
  return names.some((name) => CLOUD_CONTROLLER.test(String(name)));
}
