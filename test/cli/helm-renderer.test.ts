import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { calicoChart } from '../support/calico-chart.ts';
import { AGENT_TEMPLATE, writeChartFolder } from '../support/charts.ts';
import { cnistrap, postRendererPath } from '../support/cnistrap.ts';
import { clientEnvironment, helmMajors, helmPath, tempFolder } from '../support/index.ts';
import { canBootstrap, objectsIn } from '../support/manifests.ts';

const BAD_POOL = ['--set', 'installation.calicoNetwork.ipPools[0].cidr=10.60.3.0/16'];
const POOL_PATH = 'installation.calicoNetwork.ipPools[0].cidr';

async function setUp(major) {
  const folder = tempFolder();
  const env = clientEnvironment(folder, major, '/dev/null');
  expect(await cnistrap(['helm-plugin', 'install'], { env })).toMatchObject({ exitCode: 0 });
  const template = [
    'template',
    'net',
    '--namespace=tigera-operator',
    `--post-renderer=${major === 4 ? 'cnistrap' : postRendererPath}`,
  ];
  // Through a shell, so that Helm's stderr is a pipe or a file as it is for a person, and not a socket.
  const helm = (args, redirect = '2>&1 | cat') =>
    execa('bash', ['-c', `set -o pipefail; "$@" ${redirect}`, '-', helmPath(major), ...template, ...args], {
      env,
      cwd: folder,
      reject: false,
    });
  return { folder, env, helm, template, plugin: join(env.HELM_DATA_HOME, 'plugins', 'cnistrap') };
}

describe.each(helmMajors)('under Helm %i', (major) => {
  test("an unknown chart's agent is repaired", async () => {
    const { folder, helm } = await setUp(major);
    const { stdout } = await helm([writeChartFolder(folder, 'own', { 'templates/agent.yaml': AGENT_TEMPLATE })], '');
    expect(objectsIn(stdout).map(canBootstrap)).toEqual([true]);
  });

  test('the reason for a refusal reaches the person, in a pipe and in a file', async () => {
    const { folder, helm } = await setUp(major);
    expect(await helm([calicoChart, ...BAD_POOL])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(POOL_PATH),
    });
    await helm([calicoChart, ...BAD_POOL], '2>log');
    expect(readFileSync(join(folder, 'log'), 'utf8')).toMatch(/error \[host-bits\][\s\S]*ipPools\[0\]\.cidr/);
  });

  test('arguments reach the renderer', async () => {
    const { helm } = await setUp(major);
    expect(await helm([calicoChart])).toMatchObject({ exitCode: 0 });
    expect(await helm([calicoChart, '--post-renderer-args=--profile=calico-vxlan'])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('calico-vxlan'),
    });
  });
});

test("where Helm 4's stderr cannot be reached, the reason is in the plugin's folder", async () => {
  const { env, template, plugin } = await setUp(4);
  await execa(helmPath(4), [...template, calicoChart, ...BAD_POOL], { env, reject: false, detached: true });
  expect(readFileSync(join(plugin, 'last-refusal.txt'), 'utf8')).toContain(POOL_PATH);
});

test('the plugin can be installed twice and removed, and Helm 3 is given none', async () => {
  const { env, plugin } = await setUp(4);
  expect(await cnistrap(['helm-plugin', 'install'], { env })).toMatchObject({ exitCode: 0 });
  expect((await execa(helmPath(4), ['plugin', 'list'], { env })).stdout).toMatch(/cnistrap.*postrenderer\/v1/);
  await cnistrap(['helm-plugin', 'uninstall'], { env });
  expect(existsSync(plugin)).toBe(false);
  expect(existsSync((await setUp(3)).plugin)).toBe(false);
});
