import { describe, expect, test } from 'vitest';
import { patchStream, readStream } from '../../../src/patch/stream.ts';
import { plugins } from '../../../src/plugins/registry.ts';
import {
  canBootstrap,
  deployment,
  objectsIn,
  podSpec,
  toleratesTaint,
  withoutPatchedFields,
} from '../../support/manifests.ts';

function patch(text, options = {}) {
  const result = patchStream(readStream(text), plugins, { targets: ['Deployment/op'], ...options });
  return { ...result, manifests: result.texts.join('') };
}
const specOf = (text, options = {}) => podSpec(objectsIn(patch(text, options).manifests)[0]);
const CONTAINERS = 'containers:\n- name: c\n  image: i';

function expectRepaired(text, options = {}) {
  const { manifests, findings } = patch(text, options);
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  const [before, after] = [objectsIn(text), objectsIn(manifests)];
  expect(after.map(withoutPatchedFields)).toEqual(before.map(withoutPatchedFields));
  for (const [index, object] of after.entries()) {
    if (object.metadata.name === 'op') expect(canBootstrap(object)).toBe(true);
    else expect(object).toEqual(before[index]);
  }
  expect(patch(manifests, options).manifests).toBe(manifests);
  return manifests;
}

function isSubsequence(lines, of) {
  let at = 0;
  for (const line of of) if (line === lines[at]) at++;
  return at === lines.length;
}

describe('editing in place', () => {
  const delicate = deployment(`# why this pod exists
containers:
  - name: c   # odd spacing stays
    env:
      - {name: MODE, value: "on"}
      - name: 'LONG'
        value: ${'word '.repeat(60)}end
    args:
      - |+
        first
        ---
          indented

volumes:
  - name: v
    secret: {defaultMode: 0400, size: 12345678901234567890}
priority: 1
priority: 2`);

  test.each([
    ['LF', delicate],
    ['CRLF', delicate.replaceAll('\n', '\r\n')],
  ])('only adds lines, with %s line ends', (name, text) => {
    const result = expectRepaired(text);
    expect(isSubsequence(text.split('\n'), result.split('\n'))).toBe(true);
    expect(/[^\r]\n/.test(result)).toBe(name === 'LF');
  });

  test.each([
    'hostNetwork: true\n<<: {hostNetwork: false}',
    'hostNetwork: false\n<<: {hostNetwork: false, priority: 0400}',
    'tolerations: []\n<<: [{tolerations: [{key: own}]}, {tolerations: []}]',
    'nodeSelector: &off {hostNetwork: false}\nhostNetwork: true\n<<: *off',
  ])('V12: follows a merge key that overrides the keys above it: %j', (pod) => {
    expect(expectRepaired(deployment(`${pod}\n${CONTAINERS}`))).not.toContain('<<');
  });

  test('warns of a repeated key, and edits the one that counts', () => {
    const text = deployment(`hostNetwork: true\n${CONTAINERS}\nhostNetwork: false`);
    expect(expectRepaired(text).match(/hostNetwork: true/g)).toHaveLength(2);
    expect(patch(text).findings).toMatchObject([{ rule: 'rendered-duplicate-key' }]);
  });

  test.each([
    'tolerations:',
    'tolerations: # none yet',
    'tolerations: null',
    'tolerations: ~ # none',
    'tolerations: []',
    'tolerations:\n  []',
    'tolerations: [{key: a, operator: Exists}]',
    'tolerations: [\n  {key: a, operator: Exists}, # trailing comma\n]',
    'tolerations:\n    - key: a\n      value: |\n        b\n    # after',
    'tolerations: &unused\n- key: a',
    'hostNetwork: false # not yet',
    'hostNetwork: no',
    'hostNetwork: # unset',
    '"hostNetwork": "false"',
  ])('repairs a pod with %j, first or last', (lines) => {
    for (const text of [deployment(`${lines}\n${CONTAINERS}`), deployment(`${CONTAINERS}\n${lines}`)]) {
      for (const variant of [text, text.trimEnd()]) {
        const result = expectRepaired(variant);
        for (const [comment] of lines.matchAll(/#.*/g)) expect(result).toContain(comment);
      }
    }
  });

  test('keeps a JSON document JSON', () => {
    const [object] = objectsIn(deployment());
    for (const text of [JSON.stringify(object), JSON.stringify(object, null, '\t')]) {
      expect(canBootstrap(JSON.parse(expectRepaired(text)))).toBe(true);
    }
  });

  test('takes flow style that is not JSON', () => {
    expectRepaired(
      '{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {template: {spec: {tolerations: , containers: [],}}}}\n',
    );
  });

  test.each([
    ['v1', 'Pod', { spec: {} }],
    ['v1', 'PodTemplate', { template: { spec: {} } }],
    ['v1', 'ReplicationController', { spec: { template: { spec: {} } } }],
    ...['ReplicaSet', 'DaemonSet', 'StatefulSet'].map((kind) => [
      'apps/v1',
      kind,
      { spec: { template: { spec: {} } } },
    ]),
    ['batch/v1', 'Job', { spec: { template: { spec: {} } } }],
    ['batch/v1', 'CronJob', { spec: { jobTemplate: { spec: { template: { spec: {} } } } } }],
  ])('repairs a %s %s, also inside a List', (apiVersion, kind, body) => {
    const object = { apiVersion, kind, metadata: { name: 'op' }, ...body };
    const list = { apiVersion: 'v1', kind: 'List', items: [{ ...object, metadata: { name: 'other' } }, object] };
    for (const value of [object, list]) expectRepaired(JSON.stringify(value), { targets: [`${kind}/op`] });
  });
});

describe('a pod spec that is shared', () => {
  const pod = (name, spec) => `- apiVersion: v1\n  kind: Pod\n  metadata: {name: ${name}}\n  spec:${spec}\n`;
  const anchored =
    ' &spec\n    volumes: [{name: v, secret: {defaultMode: 0400}}]\n    tolerations: &list\n    - key: "on"';

  test.each([
    ['the whole spec', anchored, ' *spec'],
    ['its tolerations', anchored, '\n    tolerations: *list'],
    ['a merge key', anchored, '\n    <<: *spec\n    priority: 1'],
    ['a scalar', '\n    hostNetwork: &flag false', '\n    hostNetwork: *flag'],
  ])('through %s changes for the target alone', (_, first, second) => {
    for (const [a, b] of [
      ['op', 'other'],
      ['other', 'op'],
    ]) {
      expectRepaired(`apiVersion: v1\nkind: List\nitems:\n${pod(a, first)}${pod(b, second)}`, { targets: ['Pod/op'] });
    }
  });
});

describe('tolerations', () => {
  const node = (name, ...taints) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { pool: name } },
    spec: { taints: ['node.kubernetes.io/not-ready', ...taints].map((key) => ({ key, effect: 'NoSchedule' })) },
  });
  const agent = deployment().replace('Deployment', 'DaemonSet');

  test('are added only where nothing covers them', () => {
    const { tolerations } = specOf(deployment('tolerations: [{operator: Exists, effect: NoSchedule}]'));
    expect(tolerations.slice(1).map(({ key, effect }) => `${key}:${effect}`)).toEqual([
      'node.kubernetes.io/not-ready:NoExecute',
      'node-role.kubernetes.io/etcd:NoExecute',
      'CriticalAddonsOnly:NoExecute',
    ]);
  });

  test('never let a Deployment ignore a cordon', () => {
    const spec = specOf(deployment(), { nodes: [node('a', 'node.kubernetes.io/unschedulable')] });
    expect(toleratesTaint(spec, 'node.kubernetes.io/unschedulable:NoSchedule')).toBe(false);
  });

  test("cover every node's taints for an agent", () => {
    const spec = specOf(agent, { targets: ['DaemonSet/op'], nodes: [node('a'), node('b', 'gpu'), node('c', 'edge')] });
    expect(['gpu', 'edge'].map((key) => toleratesTaint(spec, `${key}:NoSchedule`))).toEqual([true, true]);
  });

  test.each([
    ['none when a node fits', '', [node('a'), node('b', 'gpu')], []],
    ['those of the least tainted node', '', [node('a', 'gpu', 'edge'), node('b', 'gpu')], ['gpu']],
    ['those of a node that it may use', 'nodeSelector: {pool: b}\n', [node('a'), node('b', 'edge')], ['edge']],
  ])('of real nodes, for a Deployment, are %s', (_, selector, nodes, added) => {
    const spec = specOf(deployment(selector + CONTAINERS), { nodes });
    expect(['gpu', 'edge'].filter((key) => toleratesTaint(spec, `${key}:NoSchedule`))).toEqual(added);
  });
});

describe('dnsPolicy', () => {
  const withHost = (host, policy = 'ClusterFirstWithHostNet') =>
    `${deployment(`dnsPolicy: ${policy}\ncontainers: [{name: c, envFrom: [{configMapRef: {name: api}}]}]`)}---
{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {KUBERNETES_SERVICE_HOST: "${host}"}}\n`;

  test.each([
    ['api.example.test', 'ClusterFirstWithHostNet', 'Default'],
    ['api.example.test', 'None', 'None'],
    ['192.0.2.10', 'ClusterFirstWithHostNet', 'ClusterFirstWithHostNet'],
    ['fd00::1', 'ClusterFirstWithHostNet', 'ClusterFirstWithHostNet'],
    ['localhost', 'ClusterFirstWithHostNet', 'ClusterFirstWithHostNet'],
  ])('with the API at %s turns %s into %s', (host, policy, expected) => {
    expect(specOf(withHost(host, policy)).dnsPolicy).toBe(expected);
  });
});

describe('targets', () => {
  const mounting = (path, readOnly = false) =>
    deployment(
      `containers: [{name: c, volumeMounts: [{name: v, readOnly: ${readOnly}}]}]\nvolumes: [{name: v, hostPath: {path: ${path}}}]`,
    );

  test.each([
    ['/etc/cni/net.d', false, true],
    ['/opt/cni/bin/', false, true],
    ['/var/lib/rancher/k3s/agent/etc/cni/net.d', false, true],
    ['/etc/cni/net.d', true, false],
    ['/var/log/vendor/cni', false, false],
    ['/var/log', false, false],
  ])('in an unknown chart: %s, read-only %s, makes one: %s', (path, readOnly, expected) => {
    expect(patch(mounting(path, readOnly), { targets: [] }).targets).toHaveLength(Number(expected));
  });

  test.each([
    'containers: [{name: c, ports: [{containerPort: 80, hostPort: 8080}]}]',
    'hostUsers: false',
    'tolerations: {key: a}',
  ])('with %s are refused', (lines) => {
    expect(patch(deployment(lines)).findings).toMatchObject([{ rule: 'target-unpatchable', object: 'Deployment/op' }]);
  });

  test("do not include another API group's kind of the same name", () => {
    expect(patch(deployment().replace('apps/v1', 'example.test/v1')).findings).toMatchObject([
      { rule: 'target-missing' },
    ]);
  });
});
