import type { Lab } from '../../lab/index.ts';
import { deadWebhook, EVERY_TAINT, IDLE, shell, squat } from './objects.ts';

export interface Scenario {
  name: string;
  /** The rule by which `plan` should refuse it; none for one that can finish. */
  refusedBy?: string;
  /** Always run, not only in a full run. */
  always?: boolean;
  helm?: 3 | 4;
  /** What to change in the cluster first. */
  arrange?(lab: Lab): Promise<unknown>;
  /** Laid over values that give the API server's address. */
  values?: object | ((lab: Lab) => object);
  /** More objects for the chart to hold. */
  extra?: object[];
  target?: string;
  /** It rests on what only `install` knows of the cluster, so Helm and the post-renderer alone will not do. */
  needsInstall?: boolean;
}

const patchNode = (lab, node, patch) => lab.api.request('PATCH', `/api/v1/nodes/${node}`, patch);
const all =
  (...steps) =>
  async (lab) => {
    for (const step of steps) await step(lab);
  };
const taint = (text) => (lab) => lab.kubectl('taint', 'nodes', '--all', text);
const cordon = (node) => (lab) => patchNode(lab, node, { spec: { unschedulable: true } });
const rack = (node) => (lab) => patchNode(lab, node, { metadata: { labels: { rack: 'a' } } });
const takePort = (node) => (lab) => squat(lab, node, 9099);
const security = (mode, level) => (lab) =>
  lab.api.request('PATCH', '/api/v1/namespaces/labnet', {
    metadata: { labels: { [`pod-security.kubernetes.io/${mode}`]: level } },
  });
const webhook = (more?) => (lab) => lab.apply(deadWebhook(more));
const on = (apiGroup, resource, operation = 'CREATE') => ({
  rules: [{ operations: [operation], apiGroups: [apiGroup], apiVersions: ['*'], resources: [resource] }],
});

async function deadApi(lab) {
  const spec = {
    group: 'dead.lab.test',
    version: 'v1',
    groupPriorityMinimum: 100,
    versionPriority: 100,
    insecureSkipTLSVerify: true,
    service: { namespace: 'default', name: 'absent' },
  };
  await lab.apply({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1.dead.lab.test', labels: { planted: 'yes' } },
    spec,
  });
  await lab.kubectl('wait', 'apiservice/v1.dead.lab.test', '--for=condition=Available=false');
}

function helper(spec = {}, replicas = 1) {
  const labels = { app: 'helper' };
  const template = {
    metadata: { labels },
    spec: { terminationGracePeriodSeconds: 1, containers: [shell(IDLE)], ...spec },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'helper' },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

function hook(event, spec = {}) {
  const template = { spec: { restartPolicy: 'Never', containers: [shell('true')], ...spec } };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'prepare', annotations: { 'helm.sh/hook': event } },
    spec: { template },
  };
}

const listening = { containers: [shell(IDLE, { ports: [{ containerPort: 9099 }] })] };
const onHost = { hostNetwork: true, tolerations: EVERY_TAINT };
const needsRack = {
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'rack', operator: 'Exists' }] }],
      },
    },
  },
};
const sparing = (key, values) => ({ matchExpressions: [{ key, operator: 'NotIn', values }] });
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane:NoSchedule';

export const SCENARIOS: Scenario[] = [
  { name: 'the chart as it is' },
  { name: 'no kube-proxy, and no address in the values', values: { apiServer: undefined }, needsInstall: true },
  { name: 'a taint of its own on every node', always: true, arrange: taint('team=net:NoSchedule'), needsInstall: true },
  { name: 'a NoExecute taint on every node', arrange: taint('team=net:NoExecute'), needsInstall: true },
  { name: 'only control-plane nodes', helm: 3, arrange: taint(CONTROL_PLANE) },
  {
    name: 'nodes that the cloud has not initialised',
    arrange: taint('node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule'),
  },
  { name: 'one node cordoned', arrange: cordon('n1') },
  { name: 'a selector that one node matches', arrange: rack('n2'), values: { nodeSelector: { rack: 'a' } } },
  {
    name: "the API server's name, with a DNS policy that the patch mends",
    values: ({ apiAddress }) => ({
      apiServer: { host: apiAddress.hostName, port: apiAddress.port },
      dnsPolicy: 'ClusterFirstWithHostNet',
    }),
  },
  { name: 'a dead webhook that fails open', arrange: webhook({ failurePolicy: 'Ignore' }) },
  {
    name: 'a dead webhook that spares the namespace',
    always: true,
    arrange: webhook({ namespaceSelector: sparing('kubernetes.io/metadata.name', ['labnet']) }),
  },
  {
    name: 'a dead webhook for pods with another label',
    arrange: webhook({ objectSelector: { matchLabels: { inject: 'yes' } } }),
  },
  { name: 'a dead webhook for other resources', arrange: webhook(on('networking.k8s.io', 'ingresses')) },
  {
    name: 'a post-install hook on the pod network, which is only late',
    always: true,
    helm: 3,
    extra: [hook('post-install')],
  },
  { name: 'a pre-install hook that Helm 4 lets the patch reach', extra: [hook('pre-install')], target: 'Job/prepare' },
  {
    name: 'a host port that is taken on one node',
    arrange: takePort('n1'),
    extra: [helper(listening)],
    target: 'Deployment/helper',
  },
  {
    name: 'more replicas than nodes, each with a host port',
    extra: [helper(listening, 3)],
    target: 'Deployment/helper',
  },
  { name: 'a bystander that fits no node', extra: [helper(needsRack)] },
  { name: 'Pod Security that only warns', arrange: security('warn', 'restricted') },
  { name: 'a dead APIService that the chart does not use', arrange: deadApi },

  {
    name: 'every node cordoned',
    refusedBy: 'pod-unschedulable',
    always: true,
    arrange: all(cordon('n1'), cordon('n2')),
  },
  { name: 'a selector that no node matches', refusedBy: 'pod-unschedulable', values: { nodeSelector: { rack: 'a' } } },
  {
    name: 'a selector that only a cordoned node matches',
    refusedBy: 'pod-unschedulable',
    arrange: all(rack('n1'), cordon('n1')),
    values: { nodeSelector: { rack: 'a' } },
  },
  {
    name: 'a target whose affinity no node meets',
    refusedBy: 'pod-unschedulable',
    extra: [helper(needsRack)],
    target: 'Deployment/helper',
  },
  {
    name: 'a host port that is taken on every node',
    refusedBy: 'host-port-taken',
    arrange: all(takePort('n1'), takePort('n2')),
    extra: [helper(listening)],
    target: 'Deployment/helper',
  },
  { name: 'no replicas', refusedBy: 'no-replicas', values: { replicas: 0 } },
  {
    name: 'the service address, and no kube-proxy',
    refusedBy: 'api-endpoint-is-service',
    values: ({ apiAddress }) => ({ apiServer: { host: apiAddress.serviceIp, port: 443 } }),
  },
  {
    name: 'a name that only cluster DNS knows',
    refusedBy: 'api-endpoint-is-service',
    values: { apiServer: { host: 'kubernetes.default.svc', port: 443 } },
  },
  { name: 'a baseline namespace', refusedBy: 'pod-security', arrange: security('enforce', 'baseline') },
  { name: 'a restricted namespace', refusedBy: 'pod-security', helm: 3, arrange: security('enforce', 'restricted') },
  { name: 'a dead webhook for pods', refusedBy: 'bootstrap-deadlock', always: true, arrange: webhook() },
  {
    name: 'a dead webhook for Deployments',
    refusedBy: 'bootstrap-deadlock',
    arrange: webhook(on('apps', 'deployments')),
  },
  {
    name: 'a dead webhook for what the operator creates',
    refusedBy: 'bootstrap-deadlock',
    arrange: webhook(on('apps', 'daemonsets')),
  },
  {
    name: "a dead webhook for nodes' status",
    refusedBy: 'bootstrap-deadlock',
    arrange: webhook(on('', 'nodes/status', 'UPDATE')),
  },
  {
    name: 'an object in a dead API',
    refusedBy: 'api-service-unavailable',
    arrange: deadApi,
    extra: [{ apiVersion: 'dead.lab.test/v1', kind: 'Thing', metadata: { name: 'thing' } }],
  },
  { name: 'a pre-install hook on the pod network', refusedBy: 'bootstrap-deadlock', extra: [hook('pre-install')] },
  {
    name: 'a pre-install hook that tolerates all but is on the pod network',
    refusedBy: 'bootstrap-deadlock',
    extra: [hook('pre-install', { tolerations: EVERY_TAINT })],
  },
  {
    name: 'a pre-install hook that Helm 3 hides from the patch',
    refusedBy: 'bootstrap-deadlock',
    always: true,
    helm: 3,
    extra: [hook('pre-install')],
    target: 'Job/prepare',
  },
  {
    name: "a pre-install hook that uses the release's service account",
    refusedBy: 'bootstrap-deadlock',
    extra: [hook('pre-install', { ...onHost, serviceAccountName: 'labnet-operator' })],
  },
  {
    name: 'a post-install hook, and only control-plane nodes',
    refusedBy: 'pod-unschedulable',
    arrange: taint(CONTROL_PLANE),
    extra: [hook('post-install')],
  },
];
