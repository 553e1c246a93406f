import { environmentValue } from '../../manifests/environment.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import { textAt } from '../../model/data.ts';
import type { Lifecycle, NetworkSetting } from '../../model/lifecycle.ts';
import { findObject, type KubeObject } from '../../model/objects.ts';
import { NODE_LEFTOVERS } from '../calico/lifecycle.ts';
import { recognition } from './recognition.ts';

function settings(objects: readonly KubeObject[]): NetworkSetting[] {
  const agent = objects.find(recognition.isAgent);
  const container = containerNamed(agent, 'calico-node');
  if (!container) return [];
  const variable = (name: string): string | undefined => environmentValue(container, name, objects);
  const config = (key: string): string | undefined =>
    textAt(findObject(objects, 'ConfigMap', 'calico-config'), 'data', key);
  const ipam = /"ipam":\s*\{\s*"type":\s*"([^"]+)"/.exec(config('cni_network_config') ?? '')?.[1];
  return [
    { what: 'datastore', path: 'datastore', value: variable('DATASTORE_TYPE'), change: 'fixed' },
    { what: 'IPAM plugin', path: 'ipam', value: ipam, change: 'fixed' },
    { what: 'routing backend', path: 'vxlan', value: config('calico_backend'), change: 'disruptive' },
    { what: 'MTU', path: 'mtu', value: config('veth_mtu'), change: 'disruptive' },
  ];
}

// Upstream publishes this chart only in its source tree, so it has to be named with --chart.
export const lifecycle: Lifecycle = {
  release: 'calico',
  namespace: 'kube-system',
  charts: {},
  boundaries: [],
  settings,
  leftovers: NODE_LEFTOVERS,
};
