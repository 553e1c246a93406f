import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { hostPortsOf } from '../../src/kube/host-ports.ts';
import { fits, schedulerFor } from '../../src/kube/scheduling.ts';
import { hardTaints } from '../../src/kube/taints.ts';
import { conditionStatus, type Lab, startLab } from '../lab/index.ts';
import { eventually, fullRun } from '../support/index.ts';

const SEED = 20_260_801;
const NODES = 25;
const CASES = fullRun ? 600 : 150;

const key = fc.constantFrom('a', 'b');
const value = fc.constantFrom('1', '2', 'x');
const some = (item, maxLength = 2) => fc.array(item, { maxLength });
const rarely = (item) => fc.option(item, { nil: undefined, freq: 2 }).chain((each) => fc.constantFrom(each, undefined));
const effect = fc.constantFrom('NoSchedule', 'NoExecute', 'PreferNoSchedule');

const taints = fc.uniqueArray(fc.record({ key, value, effect }, { requiredKeys: ['key', 'effect'] }), {
  maxLength: 2,
  selector: (each) => each.key + each.effect,
});
const toleration = fc.oneof(
  fc.record({ key, value, effect, operator: fc.constant('Equal') }, { requiredKeys: ['key'] }),
  fc.record(
    { key: fc.constantFrom('a', 'b', 'node.kubernetes.io/unschedulable'), effect, operator: fc.constant('Exists') },
    { requiredKeys: ['operator'] },
  ),
);
const requirement = fc.oneof(
  fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values: fc.array(value, { minLength: 1, maxLength: 2 }) }),
  fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  fc.record({ key, operator: fc.constantFrom('Gt', 'Lt'), values: fc.tuple(fc.constantFrom('0', '1', '2')) }),
);
const port = fc.record({
  number: fc.constantFrom(0, 1),
  protocol: fc.constantFrom('TCP', 'UDP'),
  hostIP: fc.constantFrom(undefined, '0.0.0.0', '10.0.0.1', '10.0.0.2'),
  published: fc.boolean(),
});
const node = fc.record({
  labels: fc.dictionary(key, value),
  taints,
  unschedulable: fc.constantFrom(false, false, false, true),
});
const situation = fc.record({
  squatter: fc.option(port, { nil: undefined }),
  pod: fc.record({
    hostNetwork: fc.boolean(),
    port: fc.option(port, { nil: undefined }),
    tolerations: some(toleration, 3),
    nodeSelector: rarely(fc.dictionary(key, value, { maxKeys: 1 })),
    terms: rarely(fc.array(fc.record({ matchExpressions: some(requirement) }), { minLength: 1, maxLength: 2 })),
  }),
});

/** Each case has two port numbers to itself, so that cases on one node do not meet. */
function containers(each, index) {
  const number = 10_000 + 2 * index + each?.number;
  const ports = each
    ? [
        {
          containerPort: number,
          protocol: each.protocol,
          hostIP: each.hostIP,
          hostPort: each.published ? number : undefined,
        },
      ]
    : [];
  return [{ name: 'main', image: 'unused', ports }];
}

const PODS = '/api/v1/namespaces/default/pods';
const UNSIMULATED = { 'lab.test/simulate': 'false' };

let lab: Lab;
beforeAll(async () => {
  lab = await startLab({ nodes: 0, simulated: true, podSubnet: false });
  await eventually(() => lab.api.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'));
});
afterAll(() => lab?.stop());

async function addNode({ labels, ...spec }, index) {
  const name = `node-${index}`;
  const room = { cpu: '1', memory: '1Gi', pods: '500' };
  const status = { capacity: room, allocatable: room, conditions: [{ type: 'Ready', status: 'True' }] };
  await lab.api.request('POST', '/api/v1/nodes', { metadata: { name, labels: { ...labels, name } }, status });
  return lab.api.request('PATCH', `/api/v1/nodes/${name}`, {
    spec: { ...spec, unschedulable: spec.unschedulable || null },
  });
}

/** The node controller taints a node that falls silent. */
function heartbeat({ metadata }) {
  const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
  return lab.api.request('PATCH', `/api/v1/nodes/${metadata.name}/status`, { status: { conditions } });
}

/** Offers a pod one node, and returns our verdict on the two. */
async function offer({ squatter, pod }, index, stored) {
  const { name } = stored.metadata;
  const listeners = [];
  if (squatter) {
    const spec = {
      nodeName: name,
      hostNetwork: true,
      tolerations: [{ operator: 'Exists' }],
      containers: containers(squatter, index),
    };
    await lab.api.request('POST', PODS, { metadata: { name: `squatter-${index}`, labels: UNSIMULATED }, spec });
    listeners.push({ owner: 'squatter', ports: hostPortsOf(spec) });
  }
  const spec = {
    hostNetwork: pod.hostNetwork,
    containers: containers(pod.port, index),
    tolerations: pod.tolerations,
    nodeSelector: { ...pod.nodeSelector, name },
    affinity: pod.terms && {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: pod.terms } },
    },
  };
  await lab.api.request('POST', PODS, {
    metadata: { name: `case-${index}`, labels: { ...UNSIMULATED, case: `${index}` } },
    spec,
  });
  return fits(schedulerFor('Pod', spec)(stored, hardTaints(stored), listeners));
}

it(`judges ${CASES} generated pods as the real scheduler does`, async () => {
  const nodes = await Promise.all(fc.sample(node, { seed: SEED, numRuns: NODES }).map(addNode));
  const situations = fc.sample(situation, { seed: SEED, numRuns: CASES });
  const verdicts = [];
  for (let start = 0; start < CASES; start += 2 * NODES) {
    await Promise.all(nodes.map(heartbeat));
    const batch = situations
      .slice(start, start + 2 * NODES)
      .map((each, offset) => ({ ...each, index: start + offset, node: nodes[offset % NODES] }));
    const ours = await Promise.all(batch.map((each) => offer(each, each.index, each.node)));
    const theirs = await eventually(async () => {
      const { items } = await lab.api.request(
        'GET',
        `${PODS}?labelSelector=case in (${batch.map(({ index }) => index)})`.replaceAll(' ', '%20'),
      );
      const decided = new Map(
        items.map((pod) => [Number(pod.metadata.labels.case), conditionStatus(pod, 'PodScheduled')]),
      );
      return batch.every(({ index }) => decided.get(index)) && decided;
    });
    verdicts.push(
      ...batch.map((each, offset) => ({ ...each, ours: ours[offset], theirs: theirs.get(each.index) === 'True' })),
    );
  }
  expect(verdicts.filter(({ ours, theirs }) => ours !== theirs)).toEqual([]);
  // Either verdict is common enough for the agreement to mean something.
  const scheduled = verdicts.filter(({ theirs }) => theirs).length;
  expect(Math.min(scheduled, CASES - scheduled)).toBeGreaterThan(CASES / 5);
});
