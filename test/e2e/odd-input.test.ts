// What `install` makes of unusual paths and charts, and what it leaves on this machine.
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { canRunRealNodes, startLab } from '../lab/index.ts';
import { AGENT_TEMPLATE, writeChartFolder } from '../support/charts.ts';
import { cnistrapPath } from '../support/cnistrap.ts';
import { folderWith, helmMajors, helmPath, tempFolder } from '../support/index.ts';
import { onLab, wipe } from '../support/on-lab.ts';

const SECRET = 'planted-s3cret-value';
const AGENT = { 'templates/agent.yaml': AGENT_TEMPLATE };
let lab;

beforeAll(async () => {
  lab = await startLab({ nodes: 0, simulated: true, kubeProxy: true });
});
afterEach(() => wipe(lab));
afterAll(() => lab?.stop());

describe.each(helmMajors)('under Helm %i', (helm) => {
  test('spaces, dollar signs and leading dashes in paths, and markup in values, stay text', async () => {
    const cwd = join(tempFolder(), 'a $HOME, b');
    const note = '<b>$(id) {{ .Release.Name }} \u001b[31m';
    cpSync(writeChartFolder(tempFolder(), 'own', AGENT), join(cwd, '-chart'), { recursive: true });
    writeFileSync(join(cwd, '-values.yaml'), JSON.stringify({ note }));
    const filter = (path) => path === cnistrapPath || !/\/dist\/(bin|release)\//.test(path);
    cpSync(dirname(cnistrapPath), join(cwd, 'dist'), { recursive: true, filter });
    writeFileSync(join(cwd, 'package.json'), '{"type": "module"}');

    const command = join(cwd, 'dist', cnistrapPath.split('/').at(-1));
    const args = ['install', '--chart=-chart', '--values=-values.yaml'];
    const { exitCode, stderr } = await lab.run(command, args, { helm, cwd, env: { TMPDIR: cwd } });
    expect(exitCode, stderr).toBe(0);
    const { template } = (await lab.get('daemonset', 'agent', '--namespace=kube-system')).spec;
    expect(template).toMatchObject({ metadata: { annotations: { note } }, spec: { hostNetwork: true } });
  });

  test('an object that a chart renders only for a served kind is checked too', async () => {
    const chart = writeChartFolder(tempFolder(), 'own', {
      ...AGENT,
      'templates/more.yaml': `{{ if .Capabilities.APIVersions.Has "apps/v1/DaemonSet" }}
${AGENT_TEMPLATE.replaceAll('agent', 'second')}{{ end }}`,
    });
    const { report } = await onLab(lab, helm)(['plan', '--chart', chart]);
    expect(report.audit.patch.map(({ object }) => object).sort()).toEqual(['DaemonSet/agent', 'DaemonSet/second']);
  });
});

test('temporary files are private, hold no secret value, and are removed', async () => {
  const folder = tempFolder();
  const [temp, seen, helm] = ['temp', 'seen', 'helm'].map((name) => join(folder, name));
  mkdirSync(temp);
  const looking = `[ "$1" = upgrade ] && cp -a ${temp} ${seen}\nexec ${helmPath(4)} "$@"`;
  writeFileSync(helm, `#!/bin/sh\n${looking}\n`, { mode: 0o755 });
  const args = ['install', '--chart', writeChartFolder(folder, 'own', AGENT), '--set', `token=${SECRET}`];
  expect(await onLab(lab)([...args, '--helm', helm], { env: { TMPDIR: temp } })).toMatchObject({ exitCode: 0 });

  expect(readdirSync(seen).map((name) => statSync(join(seen, name)).mode & 0o777)).toEqual([0o700]);
  expect((await lab.run('grep', ['-r', SECRET, seen])).exitCode).toBe(1);
  expect(readdirSync(temp)).toEqual([]);
});

test('--write-values leaves a file that only its owner can read, also in place of an open one', async () => {
  const folder = tempFolder();
  const file = join(folder, 'values.yaml');
  writeFileSync(file, 'old: values\n');
  chmodSync(file, 0o644);
  const args = ['install', '--chart', writeChartFolder(folder, 'own', AGENT), '--set', `token=${SECRET}`];
  expect(await onLab(lab)([...args, '--write-values', file])).toMatchObject({ exitCode: 0 });
  expect([statSync(file).mode & 0o777, readFileSync(file, 'utf8')]).toEqual([0o600, `token: ${SECRET}\n`]);
  expect(readdirSync(folder).sort()).toEqual(['own', 'values.yaml']);
});

test.runIf(canRunRealNodes)('--write-values fills a file that is mounted by itself, as into a container', async () => {
  const folder = folderWith({ outside: 'old: values\n', inside: '' });
  const mounted = 'mount --bind outside inside && exec "$@"';
  const args = ['install', '--chart', writeChartFolder(folder, 'own', AGENT), '--set=a=b', '--write-values=inside'];
  const { exitCode, stderr } = await lab.run('unshare', ['--mount', 'sh', '-c', mounted, '-', cnistrapPath, ...args], {
    cwd: folder,
  });
  expect(exitCode, stderr).toBe(0);
  expect(readFileSync(join(folder, 'outside'), 'utf8')).toBe('a: b\n');
  expect(readdirSync(folder).sort()).toEqual(['inside', 'outside', 'own']);
});
