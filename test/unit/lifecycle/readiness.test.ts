import { expect, test } from 'vitest';
import { assess } from '../../../src/diagnosis/readiness.ts';
import { idOf } from '../../../src/manifests/objects.ts';
import { pluginNamed } from '../../../src/plugins/registry.ts';
import { viewOf } from '../../../src/workflows/wait.ts';
import { profileNamed } from '../../support/checking.ts';
import { node, ON_HOST, object, workload } from '../bootstrap/builders.ts';

const UP = {
  replicas: 1,
  updatedReplicas: 1,
  availableReplicas: 1,
  desiredNumberScheduled: 2,
  updatedNumberScheduled: 2,
  numberAvailable: 2,
};
const running = (kind, id, image, status = {}) =>
  workload(kind, id, { ...ON_HOST, containers: [{ name: id.split('/')[1], image }] }, { status: { ...UP, ...status } });
const operatorKind = (kind, name, more) =>
  object('operator.tigera.io/v1', kind, name, { ...more, metadata: { generation: 2 } });
const status = (name, type, more) =>
  operatorKind('TigeraStatus', name, {
    status: { conditions: [{ type, status: 'True', observedGeneration: 2, ...more }] },
  });
const agent = (version, more) => running('DaemonSet', 'calico-system/calico-node', `calico/node:${version}`, more);

/** What is waited for on a healthy Calico of version `runs`, with some objects replaced. */
function waitingFor({
  version = 'v3.32.1',
  runs = version,
  tag = 'v1.42.3',
  ownTag = tag,
  replace = [],
  without,
  maxUnreadyNodes = 0,
  paused = false,
}) {
  const operator = running('Deployment', 'net/tigera-operator', `tigera/operator:${tag}`);
  const installation = operatorKind('Installation', 'default', { status: { calicoVersion: runs } });
  const healthy = [
    operator,
    installation,
    agent(runs),
    running('Deployment', 'calico-system/calico-typha', 'typha'),
    status('calico', 'Available'),
    status('ippools', 'Available'),
    node('n1', { ready: true }),
    node('n2', { ready: true }),
  ];
  const objects = [...new Map([...healthy, ...replace].map((each) => [idOf(each), each])).values()].filter(
    (each) => idOf(each) !== without,
  );
  const view = viewOf(
    objects.map((query) => ({ query, items: () => objects.filter(({ kind }) => kind === query.kind) })),
  );
  const chart = { version: version || undefined, defaults: { tigeraOperator: { version: ownTag } } };
  const goal = {
    plugin: pluginNamed('calico'),
    profile: profileNamed('calico'),
    namespace: 'net',
    objects: [operator, installation],
    targets: [operator],
    chart,
    maxUnreadyNodes,
    paused,
  };
  const { components, fatal } = assess(goal, view);
  return fatal
    ? [fatal.rule]
    : components.filter(({ ready, optional }) => !ready && !optional).map(({ object: id }) => id.split('/').at(-1));
}

const oneDown = [agent('v3.32.1', { numberAvailable: 1 }), node('n2')];

test.each([
  ['all is up', {}, []],
  [
    'V2: the next patch still runs the old agents',
    { version: 'v3.32.2', tag: 'v1.42.6', runs: 'v3.32.1' },
    ['default'],
  ],
  [
    'V2: so does a patch that cnistrap has not seen',
    { version: 'v3.32.7', tag: 'v1.42.20', runs: 'v3.32.1' },
    ['default'],
  ],
  ['V2: that patch runs', { version: 'v3.32.7', tag: 'v1.42.20' }, []],
  [
    "V2: a chart's appVersion outranks what its operator is known for",
    { version: 'v3.32.7', runs: 'v3.32.1' },
    ['default'],
  ],
  ["the values choose another patch's operator", { tag: 'v1.42.0', ownTag: 'v1.42.3', runs: 'v3.32.0' }, []],
  ['a custom chart with a known operator', { version: '', runs: 'v3.31.7' }, ['default']],
  [
    'v3.27, which has no status for pools',
    { version: 'v3.27.5', tag: 'v1.32.12', without: 'TigeraStatus/ippools' },
    [],
  ],
  ['no status for pools yet', { without: 'TigeraStatus/ippools' }, ['ippools']],
  [
    'a status about an earlier configuration',
    { replace: [status('calico', 'Available', { observedGeneration: 1 })] },
    ['calico'],
  ],
  ['no Typha', { without: 'Deployment/calico-system/calico-typha' }, ['calico-typha']],
  ['no agent yet', { without: 'DaemonSet/calico-system/calico-node' }, ['the node agent']],
  ['an agent down', { replace: oneDown }, ['calico-node', 'Nodes']],
  ['an agent down, and excused', { replace: oneDown, maxUnreadyNodes: 1 }, []],
  ['passing trouble', { replace: [status('calico', 'Degraded', { reason: 'ResourceNotReady' })] }, ['calico']],
  [
    'a rejected configuration',
    { replace: [status('calico', 'Degraded', { reason: 'InvalidConfigurationError' })] },
    ['operator-rejected'],
  ],
  [
    'a paused operator',
    { paused: true, replace: [status('calico', 'Degraded', { reason: 'InvalidConfigurationError' })] },
    [],
  ],
])('%s', (_, cluster, expected) => {
  expect(waitingFor(cluster)).toEqual(expected);
});
