import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { AGENT_TEMPLATE, writeChartFolder } from '../support/charts.ts';
import { cnistrap } from '../support/cnistrap.ts';
import { suiteFolder } from '../support/index.ts';
import { history, onLab } from '../support/on-lab.ts';

const folder = suiteFolder();
const FILES = {
  'templates/agent.yaml': AGENT_TEMPLATE.replace(
    '          volumeMounts',
    '          resources: {limits: {cpu: 0.5, memory: 1024Mi}}\n$&',
  ),
  'templates/config.yaml':
    '{apiVersion: v1, kind: ConfigMap, metadata: {name: net}, data: {range: 10.244.0.0/16, mode: vxlan}}',
  'templates/secret.yaml': '{apiVersion: v1, kind: Secret, metadata: {name: net}, stringData: {psk: first-secret}}',
  'templates/role.yaml':
    '{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: net}, rules: [{apiGroups: [""], resources: [nodes], verbs: [get, list]}]}',
};
let lab;
let run;
const inSystem = (...args) => lab.kubectl('-n', 'kube-system', ...args);
const drift = ({ report }) =>
  report.findings
    .filter(({ rule }) => rule === 'drift')
    .map(({ message }) => message)
    .sort();

beforeAll(async () => {
  lab = await startLab({ nodes: 1, simulated: true, kubeProxy: true });
  await lab.setNodeReady('n1');
  run = onLab(lab);
  expect(await run(['install', '--chart', writeChartFolder(folder, 'own', FILES)])).toMatchObject({
    why: '',
    exitCode: 0,
  });
});
afterAll(() => lab?.stop());

test('defaults, a restart and a label of its own are no drift; a pending change exits 5', async () => {
  await inSystem('rollout', 'restart', 'daemonset/agent');
  await inSystem('label', 'configmap', 'net', 'team=net');
  expect(await run(['plan', '--strict', '--detailed-exitcode'])).toMatchObject({ why: '', exitCode: 0 });
  expect(await run(['plan', '--detailed-exitcode', '--set', 'note=new'])).toMatchObject({ why: '', exitCode: 5 });
});

const EDITS = [
  'data.mode of ConfigMap/kube-system/net was removed in the cluster.',
  'data.psk of Secret/kube-system/net was changed in the cluster by kubectl-patch.',
  'data.range of ConfigMap/kube-system/net was changed in the cluster by kubectl-patch.',
  'rules of ClusterRole/net was changed in the cluster by kubectl-patch.',
  'spec.template.spec.containers[agent].env[DEBUG] of DaemonSet/kube-system/agent was added in the cluster by kubectl-set.',
  'spec.template.spec.containers[agent].image of DaemonSet/kube-system/agent was changed in the cluster by kubectl-set.',
];

test('L18: plan, status and doctor name each field that someone changed, and show no secret', async () => {
  await inSystem('set', 'image', 'daemonset/agent', 'agent=lab.test/hotfix:1');
  await inSystem('set', 'env', 'daemonset/agent', 'DEBUG=1');
  await inSystem('patch', 'configmap', 'net', '-p', '{"data":{"range":"10.9.0.0/16","mode":null}}');
  await inSystem('patch', 'secret', 'net', '-p', '{"stringData":{"psk":"second-secret"}}');
  await inSystem('patch', 'clusterrole', 'net', '--type=json', '-p', '[{"op":"remove","path":"/rules/0/verbs/1"}]');
  await inSystem('rollout', 'status', 'daemonset/agent');
  for (const command of ['plan', 'status', 'doctor']) {
    const result = await run([command]);
    expect([result.exitCode, drift(result)]).toEqual([0, EDITS]);
    expect(result.stdout).not.toMatch(/-secret|c2Vjb25k|Zmlyc3Q/);
  }
  expect((await run(['plan', '--strict'])).exitCode).toBe(1);
  expect((await run(['plan', '--detailed-exitcode'])).exitCode).toBe(5);
});

test('the Markdown plan folds the diff, and keeps text as text', async () => {
  const args = ['plan', '-o', 'markdown', '--allow', 'manual-edit', '--set', 'note=``` </details> @all'];
  const { stdout } = await cnistrap(args, { env: lab.env() });
  expect(stdout).toMatch(
    /^### Plan: upgrade release own.*<details><summary>Changes to 1 object<\/summary>\n\n````diff\n.*\+ +note: .*\n````\n\n<\/details>\n$/s,
  );
});

test('L19: a user who may read less is told what was left out', async () => {
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'viewer' } };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' };
  await lab.apply({ ...rbac, kind: 'ClusterRoleBinding', roleRef, subjects: [{ kind: 'User', name: 'viewer' }] });
  const kubeconfig = ['--kubeconfig', await lab.certificateKubeconfig('viewer', [])];
  for (const command of [['status'], ['plan', '--chart', `${folder}/own`]]) {
    const { report, ...result } = await run([...command, ...kubeconfig]);
    expect(result).toMatchObject({ why: '', exitCode: 0 });
    expect(report.notChecked.map(({ reason }) => reason).join()).toMatch(/Helm's Secrets/);
  }
  expect(await run(['install', '--chart', `${folder}/own`, ...kubeconfig])).toMatchObject({
    exitCode: 1,
    rules: ['missing-rights'],
  });
});

test("L19: the docs' read-only role is enough to see all drift", async () => {
  const [, role] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/drift.md', 'utf8'));
  await lab.apply(role.replaceAll('tigera-operator', 'kube-system').replaceAll('network-ci', 'nobody'));
  for (const command of ['plan', 'status', 'doctor']) {
    const result = await run([command, '--kubeconfig', lab.noRightsKubeconfig()]);
    expect([result.why, drift(result)]).toEqual(['', EDITS]);
    expect(result.stdout).not.toMatch(/may not|could be read/);
  }
});

test('--allow manual-edit puts all of it right, once', async () => {
  expect(await run(['install'])).toMatchObject({ why: '', report: { changed: false } });
  for (const changed of [true, false])
    expect(await run(['install', '--allow', 'manual-edit'])).toMatchObject({ why: '', report: { changed } });
  expect(await run(['plan', '--detailed-exitcode'])).toMatchObject({ exitCode: 0 });
  expect(await history(lab)).toHaveLength(2);
});
