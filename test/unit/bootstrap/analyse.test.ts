import { describe, expect, it } from 'vitest';
import { formatMermaid } from '../../../src/report/graph.ts';
import {
  analysed,
  CNI_FOLDER,
  CONTROL_PLANE,
  hook,
  kubeProxy,
  node,
  ON_HOST,
  object,
  service,
  webhook,
  workload,
} from './builders.ts';

const agent = workload('DaemonSet', 'netlet', CNI_FOLDER);
const fresh = [node('n1'), node('n2'), kubeProxy];
const deadGate = service('gate/gate', []);
const port = (containerPort, more = {}) => ({ containers: [{ name: 'main', ports: [{ containerPort, ...more }] }] });
const running = (id, pod = CNI_FOLDER) =>
  workload('DaemonSet', id, { ...ON_HOST, ...pod }, { status: { numberReady: 2 } });
const squatter = (nodeName, pod) =>
  object('v1', 'Pod', `default/on-${nodeName}`, { spec: { nodeName, hostNetwork: true, ...pod } });
const strict = (level) =>
  object('v1', 'Namespace', 'net', { metadata: { labels: { 'pod-security.kubernetes.io/enforce': level } } });

describe('a deadlock', () => {
  const chart = [agent, hook('make-certs', 'pre-install')];

  it('is printed as its cycle, starting at the nodes', () => {
    const [finding] = analysed(chart, fresh).findings;
    expect(finding.message).toBe(
      'Deadlock: nodes n1, n2 turning Ready needs DaemonSet/net/netlet, which needs Helm creating the objects of net, ' +
        'which needs hook Job/net/make-certs, which needs the pod network on nodes n1, n2, which needs nodes n1, n2 turning Ready.',
    );
    expect(finding).toMatchObject({ severity: 'error', hint: expect.stringContaining('--target Job/make-certs') });
  });

  it('names the values that fix a hook under Helm 3', () => {
    const chartValues = { tolerations: [], tls: { certs: { tolerations: [], hostNetwork: false } } };
    const [finding] = analysed(chart, fresh, { helmMajor: 3, named: ['Job/make-certs'], chartValues }).findings;
    expect(finding.path).toBe('tls.certs.hostNetwork');
    expect(finding.hint).toMatch(/not-ready:NoSchedule in tls\.certs\.tolerations.*Helm 3 hides hooks/);
  });

  it('is no error once the patch repairs it, or when the hook does not run this time', () => {
    expect(analysed(chart, fresh, { named: ['Job/make-certs'] }).summary).toEqual([]);
    expect(analysed(chart, fresh, { facts: { installed: true } }).summary).toEqual([]);
    expect(analysed([agent, hook('bye', 'pre-delete')], fresh).summary).toEqual([]);
  });

  it('does not hide a second one', () => {
    const { findings, graph } = analysed(chart, [
      ...fresh,
      webhook({ objectSelector: { matchLabels: { app: 'netlet' } } }),
      ...deadGate,
    ]);
    expect(findings.map(({ object: id }) => id).sort()).toEqual([
      'Job/net/make-certs',
      'MutatingWebhookConfiguration/gate',
    ]);
    expect(graph.deadlocks).toHaveLength(2);
  });

  it('is drawn with thick arrows, and with names as plain text', () => {
    const drawn = formatMermaid(analysed([agent, hook('a"]<b>\n', 'pre-install')], fresh).graph);
    expect(drawn.match(/==>/g)).toHaveLength(5);
    expect(drawn).toContain('hook Job/net/a#34;#93;#60;b#62;#92;n"]:::stuck');
  });
});

it('tells a pod that is merely late from one that starts at once', () => {
  const { summary, stateOf } = analysed([agent, workload('Deployment', 'ui'), hook('after', 'post-install')], fresh);
  expect(summary).toEqual([]);
  expect(['netlet', 'ui', 'after'].map(stateOf)).toEqual(['starts', 'late', 'late']);
});

const cases = {
  'a cluster with no nodes': [[agent], [kubeProxy], []],
  'a hook on a cluster with no nodes': [
    [agent, hook('after', 'post-install')],
    [kubeProxy],
    ['warning hook-needs-node'],
  ],
  'a re-run on a working cluster': [
    [workload('DaemonSet', 'netlet', { ...CNI_FOLDER, ...port(9099) }), hook('check', 'pre-install')],
    [node('n1', { ready: true }), kubeProxy, running('net/netlet', { ...CNI_FOLDER, ...port(9099) })],
    [],
  ],
  'a re-run on a working cluster whose only node is cordoned': [
    [workload('Deployment', 'cilium-operator'), workload('DaemonSet', 'cilium')],
    [node('n1', { ready: true, spec: { unschedulable: true } }), kubeProxy, running('net/cilium')],
    ['warning pod-unschedulable'],
  ],
  'a hook that no node tolerates': [
    [agent, hook('after', 'post-install')],
    [node('n1', { taints: [CONTROL_PLANE] }), kubeProxy],
    ['error pod-unschedulable'],
  ],
  'a hook behind a taint that a cloud controller may lift': [
    [agent, hook('after', 'post-install')],
    [
      node('n1', { taints: [{ key: 'node.cloudprovider.kubernetes.io/uninitialized', effect: 'NoSchedule' }] }),
      kubeProxy,
    ],
    ['warning awaits-cloud-controller'],
  ],
  'a bystander that no node tolerates': [
    [agent, workload('Deployment', 'ui')],
    [node('n1', { taints: [CONTROL_PLANE] }), kubeProxy],
    ['warning pod-unschedulable'],
  ],
  'an agent that selects no node': [
    [workload('DaemonSet', 'netlet', { ...CNI_FOLDER, nodeSelector: { rack: 'a' } })],
    fresh,
    ['error pod-unschedulable'],
  ],
  'an agent that leaves a node out': [
    [workload('DaemonSet', 'netlet', { ...CNI_FOLDER, nodeSelector: { rack: 'a' } })],
    [node('n3', { labels: { rack: 'a' } }), ...fresh],
    ['warning node-without-agent'],
  ],
  "an agent's port that is taken on one node": [
    [workload('DaemonSet', 'netlet', { ...CNI_FOLDER, ...port(8081) })],
    [...fresh, squatter('n2', port(8081))],
    ['error host-port-taken'],
  ],
  'the same port for another protocol': [
    [workload('DaemonSet', 'netlet', { ...CNI_FOLDER, ...port(8081) })],
    [...fresh, squatter('n2', port(8081, { protocol: 'UDP' }))],
    [],
  ],
  "a port that the chart's own agent takes": [
    [
      workload('DaemonSet', 'netlet', { ...CNI_FOLDER, ...port(80) }),
      workload('Deployment', 'ui', port(80, { hostPort: 80 })),
    ],
    fresh,
    ['warning host-port-taken'],
  ],
  'three replicas with a host port on two nodes': [
    [agent, workload('Deployment', 'ui', port(80, { hostPort: 80 }), { replicas: 3 })],
    fresh,
    ['warning replicas-exceed-nodes'],
  ],
  'an unknown chart and no kube-proxy': [[agent], [node('n1')], ['warning api-service-address']],
  'k3s, which embeds kube-proxy': [
    [agent],
    [node('n1', { status: { nodeInfo: { kubeletVersion: 'v1.34.3+k3s1' } } })],
    [],
  ],
  'k3s with its own plugin on': [
    [agent],
    [node('n1', { annotations: { 'k3s.io/node-args': '["server"]' } })],
    ['error other-plugin'],
  ],
  'a baseline namespace': [[agent], [...fresh, strict('baseline')], ['error pod-security']],
  'a privileged namespace': [[agent], [...fresh, strict('privileged')], []],
  'a webhook that answers': [[agent], [...fresh, webhook(), ...service('gate/gate', ['192.0.2.1'])], []],
  'a webhook whose Service is gone': [[agent], [...fresh, webhook()], ['error webhook-unreachable']],
  'a webhook with match conditions': [
    [agent],
    [...fresh, webhook({ matchConditions: [{ name: 'some' }] }), ...deadGate],
    ['warning bootstrap-deadlock'],
  ],
  'a webhook for pod subresources only': [
    [agent],
    [
      ...fresh,
      webhook({ rules: [{ operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['pods/exec'] }] }),
      ...deadGate,
    ],
    [],
  ],
  'a webhook that holds up only a late pod': [
    [agent, workload('Deployment', 'ui')],
    [...fresh, webhook({ objectSelector: { matchLabels: { app: 'ui' } } }), ...deadGate],
    [],
  ],
  "the chart's own webhook on its agent": [
    [
      agent,
      workload('Deployment', 'gate'),
      object('v1', 'Service', 'gate', { spec: { selector: { app: 'gate' } } }),
      webhook({ objectSelector: { matchLabels: { app: 'netlet' } } }),
    ],
    fresh,
    ['warning bootstrap-deadlock'],
  ],
  "another plugin's agent": [[agent], [...fresh, running('kube-system/aws-node')], ['error other-plugin']],
  'an agent that was switched off': [
    [agent],
    [...fresh, running('kube-system/aws-node', { ...CNI_FOLDER, nodeSelector: { off: 'yes' } })],
    ['warning plugin-leftovers'],
  ],
  'Multus and a mesh, which are no pod network': [
    [agent],
    [...fresh, running('kube-system/kube-multus-ds'), running('istio-system/istio-cni-node')],
    [],
  ],
  Canal: [[agent], [...fresh, running('kube-system/canal')], ['error unsupported-platform']],
  OpenShift: [[agent], [...fresh, object('v1', 'Namespace', 'openshift-apiserver')], ['error unsupported-platform']],
  'Ready nodes and no plugin': [[agent], [node('n1', { ready: true }), kubeProxy], ['warning plugin-leftovers']],
  "another plugin's taint": [
    [agent],
    [node('n1', { taints: [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }] }), kubeProxy],
    ['warning plugin-leftovers'],
  ],
  'no pod CIDR': [[agent], [node('n1', { spec: { podCIDR: undefined } }), kubeProxy], ['warning no-pod-range']],
  'a node whose kubelet is silent': [
    [agent],
    [...fresh, node('n3', { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } })],
    ['warning node-unreachable'],
  ],
};

it.each(Object.entries(cases))('judges %s', (_, [chart, cluster, expected]) => {
  expect(analysed(chart, cluster).summary).toEqual(expected);
});

it("takes a running agent beside an unknown operator for the operator's own", () => {
  const cluster = [node('n1', { ready: true }), kubeProxy, running('net/netlet')];
  expect(analysed([workload('Deployment', 'boss')], cluster, { named: ['Deployment/boss'] }).summary).toEqual([]);
});

it('lets a policy-only profile run beside another agent', () => {
  expect(
    analysed([agent], [...fresh, running('kube-system/aws-node')], { profile: { policyOnly: true } }).summary,
  ).toEqual([]);
});

it('keeps the graph and the findings small on 5,000 nodes that each have a taint of their own', () => {
  const nodes = Array.from({ length: 5000 }, (_, index) =>
    node(`n${index}`, { taints: [{ key: 'slot', value: `${index}`, effect: 'NoSchedule' }] }),
  );
  const { graph, findings } = analysed([agent, hook('after', 'post-install')], [...nodes, kubeProxy]);
  expect(graph.steps).toHaveLength(5);
  expect(findings).toHaveLength(1);
  expect(findings[0].message.length).toBeLessThan(400);
});
