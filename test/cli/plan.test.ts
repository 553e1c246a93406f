import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { cnistrap, cnistrapJson } from '../support/cnistrap.ts';
import { helmMajors, helmPath, labnetProfile, suiteFolder } from '../support/index.ts';
import { CNI_FOLDER, hook, kubeProxy, node, workload } from '../unit/bootstrap/builders.ts';

const folder = suiteFolder();
const [cluster, chart] = [join(folder, 'cluster.json'), join(folder, 'netlet')];
const plan = (major, ...args) => ['plan', '--cluster', cluster, '--helm', helmPath(major), ...args];

beforeAll(() => {
  const status = { nodeInfo: { kubeletVersion: 'v1.34.3' } };
  const items = [
    node('n1', { taints: [{ key: 'team', value: 'net', effect: 'NoSchedule' }], status }),
    node('n2'),
    kubeProxy,
  ];
  writeFileSync(cluster, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: netlet\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'values.yaml'), 'certs: {hostNetwork: false, tolerations: []}\n');
  writeFileSync(join(chart, 'templates/agent.yaml'), JSON.stringify(workload('DaemonSet', 'netlet', CNI_FOLDER)));
  writeFileSync(join(chart, 'templates/hook.yaml'), JSON.stringify(hook('make-certs', 'pre-install')));
});

describe.each(helmMajors)('plan on a snapshot, with Helm %i', (major) => {
  it('prints a deadlock as its cycle, with the value that mends it, and exits 1', async () => {
    const { stdout, exitCode } = await cnistrap(plan(major, '--chart', chart, '--verbose'));
    expect(stdout).toMatch(
      /error \[bootstrap-deadlock\]: Deadlock: .*hook Job\/kube-system\/make-certs, which needs the pod network/,
    );
    expect(stdout).toContain('certs.hostNetwork');
    expect(stdout).toMatch(/\+ +key: team/);
    expect(exitCode).toBe(1);
  });

  it('counts on the patch for a hook only where Helm shows hooks to it', async () => {
    const { report } = await cnistrapJson(plan(major, '--chart', chart, '--target', 'Job/make-certs'));
    expect(report.ok).toBe(major === 4);
  });
});

it('audits the bundled chart, with the images that its operator will pull', async () => {
  const { report, exitCode } = await cnistrapJson(plan(4, '--set', 'installation.registry=mirror.example/'));
  expect(report.audit.images).toContainEqual(
    expect.objectContaining({ image: expect.stringMatching(/^mirror\.example\/calico\/node:v3/), byOperator: true }),
  );
  expect(report.audit.rbac).toContainEqual(
    expect.objectContaining({ scope: 'cluster', secrets: ['get', 'list', 'watch'] }),
  );
  expect(report.graph.steps).toContainEqual(
    expect.objectContaining({ id: 'Deployment/calico-system/calico-kube-controllers', state: 'late' }),
  );
  expect(exitCode).toBe(0);
});

it('prints nothing but the graph on stdout for Mermaid', async () => {
  const { stdout } = await cnistrap(plan(4, '--profile', labnetProfile, '-o', 'mermaid'));
  expect(stdout).toMatch(/^flowchart TD\n( {2}.*\n)+$/);
  expect(stdout).toContain('the operator creates it');
});

it.each([
  [['plan', '--cluster', 'absent.yaml'], /absent\.yaml/],
  [['verify', '--sample', '0'], /--sample "0"/],
  [['verify', '--image', 'two words'], /not the name of an image/],
])('refuses %j as bad input', async (args, message) => {
  expect(await cnistrap(args)).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
});
