import { expect, it } from 'vitest';
import { knownSecrets, releaseChanges } from '../../../src/release/audit/diffs.ts';
import { hostAccessOf } from '../../../src/release/audit/plan.ts';
import { grantsIn } from '../../../src/release/audit/rbac.ts';
import { CNI_FOLDER, configMap, hook, object, workload } from './builders.ts';

it('shows that a secret changes, and never what it is', () => {
  const release = (secret, mtu) => [
    object('v1', 'Secret', 'join', { data: { code: btoa(`a-${secret}`) } }),
    configMap('settings', { mtu, copied: `use a-${secret} here`, fromValues: `b-${secret}` }),
    workload('DaemonSet', 'netlet', {
      containers: [{ name: 'main', env: [{ name: 'DB_PASSWORD', value: `c-${secret}` }] }],
    }),
  ];
  const [before, after] = [release('pl4nted-1', '1500'), release('pl4nted-2', '1400')];
  const secrets = knownSecrets(
    [...before, ...after],
    [{ ipsec: { key: 'b-pl4nted-1' } }, { ipsec: { key: 'b-pl4nted-2' } }],
  );
  const diffs = releaseChanges(before, after, secrets).map(({ diff }) => diff);
  expect(diffs).toHaveLength(3);
  for (const diff of diffs) expect(diff).toContain('(changed)');
  expect(diffs[1]).toContain('+  mtu: "1400"');
  expect(diffs.join()).not.toMatch(new RegExp(`pl4nted|${btoa('a-pl4nted')}`));
});

it('lists what is added and removed, but no hook', () => {
  const changes = releaseChanges(
    [configMap('old', {}), configMap('same', {})],
    [configMap('same', {}), configMap('new', {}), hook('job', 'pre-upgrade')],
    [],
  );
  expect(changes).toEqual([
    { object: 'ConfigMap/new', change: 'added' },
    { object: 'ConfigMap/old', change: 'removed' },
  ]);
});

it('marks wildcards, secret access and ways to gain permissions', () => {
  const rbac = (kind, name, more) => object('rbac.authorization.k8s.io/v1', kind, name, more);
  const bind = (kind, name) =>
    rbac(kind, name, {
      roleRef: { kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', namespace: 'net', name: 'netlet' }],
    });
  const rules = [
    { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list'] },
    { apiGroups: ['net.example'], resources: ['*'], verbs: ['*'] },
  ];
  expect(
    grantsIn(
      [
        rbac('ClusterRole', 'netlet', { rules }),
        bind('RoleBinding', 'netlet'),
        bind('ClusterRoleBinding', 'cluster-admin'),
      ],
      'net',
    ),
  ).toMatchObject([
    { scope: 'net', rules: 2, secrets: ['get', 'list'], wildcards: ['* on * in net.example'], escalation: [] },
    { scope: 'cluster', rules: undefined, secrets: ['*'], escalation: ['bind', 'escalate', 'impersonate'] },
  ]);
});

it('lists what each workload may do on its node', () => {
  const containers = [
    { name: 'main', ports: [{ containerPort: 9099 }], securityContext: { capabilities: { add: ['NET_ADMIN'] } } },
  ];
  const workloads = [
    workload('DaemonSet', 'netlet', { hostNetwork: true, containers, ...CNI_FOLDER }),
    workload('Deployment', 'ui'),
  ];
  expect(hostAccessOf(workloads, [])).toEqual([
    {
      object: 'DaemonSet/netlet',
      byOperator: false,
      access: ['hostNetwork', 'capabilities NET_ADMIN', 'port 9099/TCP', 'writes /etc/cni/net.d'],
    },
  ]);
});
