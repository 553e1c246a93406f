// Small clusters and charts for the tests of snapshots, the analysis and the diagnosis.

import { analyse } from '../../../src/checks/bootstrap/analyse.ts';
import { factsOf } from '../../../src/kube/facts.ts';
import { snapshotOf } from '../../../src/kube/snapshot/parts.ts';
import { patchStream, readStream } from '../../../src/patch/stream.ts';
import { plugins, unsupportedPlugins } from '../../../src/plugins/registry.ts';
import { reported } from '../../support/checking.ts';

const NOT_READY = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
export const CONTROL_PLANE = { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' };
export const ON_HOST = { hostNetwork: true, tolerations: [{ operator: 'Exists' }] };
export const CNI_FOLDER = { volumes: [{ name: 'cni', hostPath: { path: '/etc/cni/net.d' } }] };

export function object(apiVersion, kind, id, more = {}) {
  const [name, namespace] = id.split('/').reverse();
  return { apiVersion, kind, ...more, metadata: { name, namespace, ...more.metadata } };
}

export function node(name, { ready = false, taints = [], labels = {}, annotations, spec = {}, status = {} } = {}) {
  return object('v1', 'Node', name, {
    metadata: {
      labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64', 'kubernetes.io/hostname': name, ...labels },
      annotations,
    },
    spec: { podCIDR: '10.244.0.0/24', taints: ready ? taints : [NOT_READY, ...taints], ...spec },
    status: { conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }], ...status },
  });
}

export function workload(kind, id, pod = {}, { replicas, ...more } = {}) {
  const labels = { app: id.split('/').at(-1) };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'example/main:1' }], ...pod } };
  return object(kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, id, {
    spec: { replicas, selector: { matchLabels: labels }, template },
    ...more,
  });
}

export function hook(name, event, pod = {}) {
  return workload('Job', name, pod, { metadata: { annotations: { 'helm.sh/hook': event } } });
}

export function configMap(id, data) {
  return object('v1', 'ConfigMap', id, { data });
}

export function service(id, addresses, spec = {}) {
  const metadata = { labels: { 'kubernetes.io/service-name': id.split('/')[1] } };
  const endpoints = addresses.map((address) => ({ addresses: [address] }));
  return [
    object('v1', 'Service', id, { spec }),
    object('discovery.k8s.io/v1', 'EndpointSlice', id, { metadata, endpoints, ports: [{ port: 6443 }] }),
  ];
}

export function webhook(more = {}) {
  const rules = [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }];
  const webhooks = [
    { name: 'gate.example', clientConfig: { service: { namespace: 'gate', name: 'gate' } }, rules, ...more },
  ];
  return object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'gate', { webhooks });
}

export const kubeProxy = workload('DaemonSet', 'kube-system/kube-proxy', ON_HOST);

/** Patches a chart, given as objects or as a stream, as `install` would, and analyses it on a cluster. */
export function analysed(
  chart,
  cluster,
  { profile = {}, facts = {}, helmMajor = 4, named = [], kubernetes = 'v1.34.3', ...more } = {},
) {
  const snapshot = snapshotOf(cluster, kubernetes);
  const stream = typeof chart === 'string' ? chart : chart.map((each) => `---\n${JSON.stringify(each)}\n`).join('');
  const { plugin, objects, targets } = patchStream(readStream(stream), plugins, {
    nodes: snapshot.nodes,
    targets: named,
    leaveHooks: helmMajor < 4,
  });
  const draft = analyse(
    {
      ...{ plugin, objects, targets, snapshot, helmMajor, release: 'net', namespace: 'net' },
      profile: { name: plugin.name, plugin: plugin.name, targets: [], ready: [], ...profile },
      facts: { ...factsOf(snapshot), ...facts },
      ...more,
    },
    plugins,
    unsupportedPlugins,
  );
  const result = reported(draft);
  const stateOf = (name) => result.graph.steps.find(({ id }) => id.endsWith(`/${name}`))?.state;
  return { ...result, stateOf, summary: result.findings.map(({ severity, rule }) => `${severity} ${rule}`) };
}
