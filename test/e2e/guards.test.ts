// The guards that hold for any chart, with a real API server and Helm.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { AGENT_TEMPLATE, crdOf, writeChartFolder } from '../support/charts.ts';
import { fullRun, helmMajors, labnetProfile, tempFolder } from '../support/index.ts';
import { history, onLab, uidsOf, wipe } from '../support/on-lab.ts';

const AGENT = '/apis/apps/v1/namespaces/kube-system/daemonsets/agent';

const ROUTE_CRD = JSON.stringify(crdOf('own.example', 'Route'));
const ROUTE =
  '{apiVersion: own.example/v1, kind: Route, metadata: {name: main}, spec: {note: {{ .Values.note | default "none" }} }}';

let lab;
beforeAll(async () => {
  lab = await startLab({ nodes: 0, simulated: true, kubeProxy: true });
});
afterEach(() => wipe(lab));
afterAll(() => lab?.stop());

describe.each(fullRun ? helmMajors : [4])('under Helm %i', (helm) => {
  const run = (args, options) => onLab(lab, helm)(args, options);
  const chartWith = (files = {}, version) =>
    writeChartFolder(tempFolder(), 'own', { 'templates/agent.yaml': AGENT_TEMPLATE, ...files }, version);
  const note = async () => (await lab.api.request('GET', AGENT)).spec.template.metadata.annotations.note;

  async function installed(files, ...args) {
    const chart = chartWith(files);
    expect(await run(['install', '--chart', chart, ...args])).toMatchObject({ why: '', exitCode: 0 });
    return chart;
  }

  async function expectRefusal(args, rule, words = '') {
    const before = await history(lab);
    expect(await run(args)).toMatchObject({ rules: [rule].flat(), why: expect.stringContaining(words), exitCode: 1 });
    expect(await history(lab)).toEqual(before);
  }

  test('upgrade needs a release, and a chart with nothing to bootstrap is refused', async () => {
    await expectRefusal(['upgrade', '--chart', chartWith()], 'not-installed');
    const plain = writeChartFolder(tempFolder(), 'web', {
      'templates/a.yaml': '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}',
    });
    await expectRefusal(['install', '--chart', plain], 'no-targets');
  });

  test('a release stays on its chart and values, even when the chart is gone and makes new secrets each time', async () => {
    const random = '{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {key: {{ randAlpha 20 }} }}';
    const chart = await installed({ 'templates/secret.yaml': random }, '--set', 'note=12345678');
    expect((await run(['install', '--chart', chart, '--set', 'note=12345678'])).report).toMatchObject({
      changed: false,
    });
    rmSync(chart, { recursive: true });
    expect((await run(['install'])).report).toMatchObject({ ok: true, changed: false });
    expect((await run(['upgrade', '--reuse-values', '--set', 'other=1'])).report).toMatchObject({
      ok: true,
      revision: 2,
    });
    expect(await note()).toBe('12345678');
  });

  test('values that would reset a setting are refused, unless they say so', async () => {
    await installed({}, '--set', 'note=kept');
    await expectRefusal(['upgrade', '--set', 'other=1'], 'values-dropped', 'note');
    expect(await run(['upgrade', '--set', 'note=null'])).toMatchObject({ why: '', exitCode: 0 });
    expect(await note()).toBe('none');
  });

  test('an object that was deleted is put back', async () => {
    await installed();
    await lab.api.request('DELETE', AGENT);
    expect((await run(['install'])).report).toMatchObject({ ok: true, changed: true });
    expect(await note()).toBe('none');
  });

  test('a CRD may not leave the release or lose a stored version, and outlives an uninstall', async () => {
    await installed({ 'templates/crds/route.yaml': ROUTE_CRD, 'templates/route.yaml': ROUTE });
    await expectRefusal(
      ['upgrade', '--chart', chartWith({}, '2.0.0')],
      ['crd-removed', 'network-removed'],
      'routes.own.example',
    );
    await expectRefusal(
      [
        'upgrade',
        '--chart',
        chartWith({ 'templates/crd.yaml': JSON.stringify(crdOf('own.example', 'Route', { version: 'v2' })) }),
      ],
      ['network-removed', 'crd-version-dropped'],
      'v1',
    );
    expect(await run(['uninstall', '--yes'])).toMatchObject({ why: '', exitCode: 0 });
    expect((await lab.get('crds')).items).toHaveLength(1);
  });

  test('another plugin, and the agent leaving, are refused', async () => {
    await installed();
    expect((await run(['install', '--profile', labnetProfile])).rules).toContain('plugin-changed');
    expect((await run(['install', '--profile', 'calico'])).rules).toContain('plugin-changed');
    await expectRefusal(
      [
        'upgrade',
        '--chart',
        chartWith({ 'templates/agent.yaml': AGENT_TEMPLATE.replace('name: agent', 'name: renamed') }),
      ],
      'network-removed',
    );
  });

  test.each([
    [
      'Flux (HelmRelease flux-system/net)',
      { labels: { 'helm.toolkit.fluxcd.io/name': 'net', 'helm.toolkit.fluxcd.io/namespace': 'flux-system' } },
    ],
    [
      'Argo CD (Application net)',
      { annotations: { 'argocd.argoproj.io/tracking-id': 'net:apps/DaemonSet:kube-system/agent' } },
    ],
  ])('a release that %s manages is refused', async (owner, metadata) => {
    await installed();
    await lab.api.request('PATCH', AGENT, { metadata });
    await expectRefusal(['upgrade', '--set', 'note=new'], 'managed-elsewhere', owner);
    await expectRefusal(['uninstall', '--yes'], 'managed-elsewhere', owner);
  });

  test('a release that k3s manages is refused', async () => {
    await installed();
    await lab.apply(crdOf('helm.cattle.io', 'HelmChart'));
    await lab.kubectl('wait', '--for=condition=Established', 'crd/helmcharts.helm.cattle.io');
    await lab.apply({
      apiVersion: 'helm.cattle.io/v1',
      kind: 'HelmChart',
      metadata: { name: 'own', namespace: 'kube-system' },
    });
    await expectRefusal(
      ['upgrade', '--set', 'note=new'],
      'managed-elsewhere',
      'k3s or RKE2 (HelmChart kube-system/own)',
    );
  });

  test("someone else's pending release needs a flag", async () => {
    const hook =
      '{{ if .Values.hang }}{apiVersion: batch/v1, kind: Job, metadata: {name: hang, annotations: {helm.sh/hook: pre-upgrade}}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: none}]}}}}{{ end }}';
    const chart = await installed({ 'templates/hook.yaml': hook });
    const theirs = lab.run('helm', ['upgrade', 'own', chart, '-n', 'kube-system', '--set', 'hang=true'], { helm });
    await expect.poll(() => history(lab), { timeout: 60_000 }).toContain('own 2 pending-upgrade');
    theirs.kill('SIGKILL');
    await theirs;
    await expectRefusal(['install'], 'release-pending', 'pending-upgrade');
    expect(await run(['install', '--allow', 'release-pending'])).toMatchObject({ why: '', exitCode: 0 });
    expect(await history(lab)).toEqual(['own 1 superseded', 'own 2 failed', 'own 3 deployed']);
  });

  test('objects that kubectl made are all named, and adopt takes them over as they are', async () => {
    const chart = chartWith({ 'crds/route.yaml': ROUTE_CRD, 'templates/route.yaml': ROUTE });
    await lab.apply(ROUTE_CRD);
    await lab.kubectl('wait', '--for=condition=Established', 'crd/routes.own.example');
    await lab.run('kubectl', ['apply', '-n', 'kube-system', '-f', '-'], {
      input: await lab.helm(helm, 'template', 'own', chart),
      reject: true,
    });
    const uids = await uidsOf(lab, 'crds,routes,daemonsets');

    await expectRefusal(
      ['install', '--chart', chart],
      'release-conflict',
      'DaemonSet/kube-system/agent, Route/kube-system/main',
    );
    expect(await run(['adopt', '--chart', chart, '--set', 'note=new', '--yes'])).toMatchObject({
      why: '',
      exitCode: 0,
    });
    expect(await uidsOf(lab, 'crds,routes,daemonsets')).toEqual(uids);
    expect((await lab.get('route', 'main', '-n', 'kube-system')).spec.note).toBe('new');
    expect((await run(['install'])).report).toMatchObject({ ok: true, changed: false });
  });

  test("a person's edit of a workload is not silently undone", async () => {
    await installed();
    await lab.kubectl('set', 'image', 'daemonset/agent', 'agent=lab.test/hotfix:1', '-n', 'kube-system');
    await expectRefusal(['upgrade', '--set', 'note=new'], 'manual-edit', 'kubectl-set');
  });

  test("the user's own renderer runs before ours, and is not silently forgotten", async () => {
    const renderer = ['--post-renderer', 'sed', '--post-renderer-args', 's/none/theirs/'];
    await installed({}, ...renderer);
    expect(await note()).toBe('theirs');
    expect((await run(['install', ...renderer])).report).toMatchObject({ ok: true, changed: false });
    await expectRefusal(['install'], 'values-dropped', '--post-renderer');
  });

  test('a namespace with a stricter Pod Security level is not loosened', async () => {
    await lab.apply({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'strict', labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } },
    });
    expect(await run(['install', '--chart', chartWith(), '-n', 'strict'])).toMatchObject({
      exitCode: 1,
      why: expect.stringContaining('baseline'),
    });
  });
});

test('a user who may read but not write hears of every missing right at once', async () => {
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'reader' } };
  await lab.apply([
    { ...rbac, kind: 'ClusterRole', rules },
    {
      ...rbac,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'reader' },
      subjects: [{ kind: 'User', name: 'nobody' }],
    },
  ]);
  const result = await onLab(lab)(['install', '--kubeconfig', lab.noRightsKubeconfig()]);
  expect(result).toMatchObject({
    rules: ['missing-rights'],
    exitCode: 1,
    why: expect.stringMatching(/create leases.*create customresourcedefinitions/),
  });
});

test('a chart archive cannot write outside its folder', async () => {
  const folder = tempFolder();
  writeChartFolder(folder, 'own', { 'templates/agent.yaml': AGENT_TEMPLATE, escape: 'x' });
  const archive = join(folder, 'own.tgz');
  await lab.run('tar', ['-czPf', archive, '-C', folder, '--transform=s,own/escape,own/../../escape,', 'own'], {
    reject: true,
  });
  expect(await onLab(lab)(['install', '--chart', archive])).toMatchObject({
    exitCode: 2,
    why: expect.stringContaining('outside its folder'),
  });
});
