import { podValuesUnder } from '../../bootstrap/pod-values.ts';
import type { BootstrapKnowledge, PodValues } from '../../model/bootstrap.ts';
import { textAt } from '../../model/data.ts';
import type { KubeObject } from '../../model/objects.ts';
import { madeWorkloads, specOf } from './made-workloads.ts';
import { recognition } from './recognition.ts';
import { TIGERA_STATUS, WORKLOAD_NAMESPACE } from './resources.ts';
import { ENDPOINT } from './setup.ts';
import { sharedBootstrap } from './shared-bootstrap.ts';

const OWN_SECTIONS = new Map([
  ['calico-node', 'calicoNodeDaemonSet'],
  ['calico-typha', 'typhaDeployment'],
  ['csi-node-driver', 'csiNodeDriverDaemonSet'],
]);

function podValues(workload: KubeObject): PodValues {
  if (recognition.isBootstrapWorkload(workload)) return podValuesUnder('', 'tolerations', 'nodeSelector');
  const section = OWN_SECTIONS.get(workload.metadata.name);
  if (section) return podValuesUnder(`installation.${section}.spec.template.spec`, 'tolerations', 'nodeSelector');
  return { tolerations: 'installation.controlPlaneTolerations', nodeSelector: 'installation.controlPlaneNodeSelector' };
}

export const bootstrap: BootstrapKnowledge = {
  ...sharedBootstrap,
  madeWorkloads,
  podValues,
  apiHostValue: ENDPOINT.host,
  replacesKubeProxy: (rendering) =>
    textAt(specOf(rendering, 'Installation'), 'calicoNetwork', 'linuxDataplane') === 'BPF',
  isChained: (rendering) =>
    ['AmazonVPC', 'AzureVNET', 'GKE'].includes(textAt(specOf(rendering, 'Installation'), 'cni', 'type') ?? ''),
  namespaces: [WORKLOAD_NAMESPACE, 'calico-apiserver'],
  statusKinds: [TIGERA_STATUS],
  // It waits for ever when the optional API server is switched off.
  isHarmless: ({ metadata }) => metadata.name === 'tiers',
  isWaiting: (reason, message) => ['ResourceNotReady', 'PodFailure'].includes(reason) || /\bwaiting\b/i.test(message),
};
