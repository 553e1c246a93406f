// --companion and --apply, with a real API server and simulated nodes.
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { AGENT_TEMPLATE, crdOf, writeChartFolder } from '../support/charts.ts';
import { folderWith, tempFolder } from '../support/index.ts';
import { history, onLab, wipe } from '../support/on-lab.ts';

const BALANCER = `apiVersion: apps/v1
kind: Deployment
metadata: {name: balancer}
spec:
  selector: {matchLabels: {app: balancer}}
  template:
    metadata: {labels: {app: balancer}}
    spec:
      containers: [{name: balancer, image: lab.test/busybox:1}]
`;
const ROUTE = 'apiVersion: own.example/v1\nkind: Route\nmetadata: {name: main, namespace: default}\nspec: {to: a}\n';

let lab;
const run = (...args) => onLab(lab)(args);
const network = (files) => [
  '--chart',
  writeChartFolder(tempFolder(), 'own', { 'templates/agent.yaml': AGENT_TEMPLATE, ...files }),
];
const balancer = () => ['--chart', writeChartFolder(tempFolder(), 'balancer', { 'templates/all.yaml': BALANCER })];
const apply = (text) => ['--apply', join(folderWith({ 'extra.yaml': text }), 'extra.yaml')];
const OK = { why: '', exitCode: 0 };

beforeAll(async () => {
  lab = await startLab({ simulated: true, kubeProxy: true });
});
afterEach(() => wipe(lab));
afterAll(() => lab?.stop());

test('B1: a companion starts on NotReady nodes, resumes, and leaves the record to the network', async () => {
  const companion = balancer();
  expect(await run('install', '--companion', ...companion)).toMatchObject({ ...OK, report: { outcome: 'ready' } });
  expect((await lab.get('deployment', '-n', 'kube-system', 'balancer')).spec.template.spec.hostNetwork).toBe(true);
  expect((await run('status')).why).toContain('Its companions are balancer (deployed)');
  expect(await run('install', ...network(), '--no-wait')).toMatchObject({
    ...OK,
    report: { handOver: { release: 'own' } },
  });
  expect(await run('install', '--companion', ...companion)).toMatchObject({ ...OK, report: { changed: false } });
  expect(await run('install', '--no-wait')).toMatchObject({
    ...OK,
    report: { changed: false, handOver: { release: 'own' } },
  });
  expect((await run('status')).report.companions).toMatchObject([{ name: 'balancer', ready: true }]);

  expect((await run('install', '--companion', ...network())).why).toContain("is this cluster's pod network");
  expect(await run('install', ...companion, '--target=Deployment/balancer')).toMatchObject({ exitCode: 1 });
  expect(await history(lab)).toEqual(['balancer 1 deployed', 'own 1 deployed']);
});

test('B1: a chart that was taken for the network becomes a companion, as the hint says', async () => {
  const companion = balancer();
  expect(await run('install', ...companion, '--target=Deployment/balancer', '--no-wait')).toMatchObject(OK);
  expect((await run('install', ...network(), '--no-wait')).stdout).toContain('install that one with --companion');
  expect(await run('install', '--companion', ...companion)).toMatchObject(OK);
  expect(await run('install', ...network(), '--no-wait')).toMatchObject(OK);
});

test('B2: wrong objects are refused before the first write', async () => {
  const refusal = async (text) => (await run('install', ...network(), ...apply(text))).why;
  expect(await refusal(ROUTE)).toContain('nothing in this run brings it');
  expect(await refusal('apiVersion: v1\nkind: Secret\nmetadata: {name: a}')).toContain('names no namespace');
  expect(await refusal('apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: absent}')).toContain(
    'does not exist',
  );
  expect(await refusal('apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: default}\ndta: {}')).toContain(
    '.dta',
  );
  expect(await refusal('apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: agent}')).toContain(
    'is part of the release',
  );
  const secret = await run(
    'plan',
    ...network(),
    ...apply('apiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: default}\ndata: {a: "hunter2 hunter2"}'),
  );
  expect([secret.rules, secret.stdout.includes('hunter2')]).toEqual([['extra-object'], false]);
  expect(await history(lab)).toEqual([]);
});

test('B2: early objects go first, the rest wait for the network, and none is deleted', async () => {
  const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: pull, namespace: kube-system}\nstringData: {a: b}\n';
  const chart = network({ 'crds/route.yaml': JSON.stringify(crdOf('own.example', 'Route')) });
  const flags = [...chart, ...apply(`${ROUTE}---\n${secret}`)];
  expect((await run('plan', ...flags)).report.extras).toEqual([
    { object: 'Route/default/main', change: 'added', when: 'late' },
    { object: 'Secret/kube-system/pull', change: 'added', when: 'early' },
  ]);
  const { report } = await run('install', ...flags, '--no-wait');
  expect(report.findings).toMatchObject([{ rule: 'not-applied', message: 'Not applied yet: Route/default/main.' }]);
  expect((await lab.get('secret', '-n', 'kube-system', 'pull')).data).toEqual({ a: 'Yg==' });

  await Promise.all(lab.nodes.map((node) => lab.setNodeReady(node)));
  expect(await run('install', ...flags, '--no-verify')).toMatchObject({
    ...OK,
    report: { changed: true, findings: [] },
  });
  expect(await run('plan', ...flags, '--detailed-exitcode')).toMatchObject(OK);
  expect(await run('plan', ...chart, ...apply(ROUTE.replace('to: a', 'to: b')), '--detailed-exitcode')).toMatchObject({
    exitCode: 5,
  });
  expect(await run('install', ...chart, '--no-verify')).toMatchObject({ ...OK, report: { changed: false } });
  expect((await lab.get('route', 'main')).spec).toEqual({ to: 'a' });
});
