// What a release remembers of its waivers and previews, with a real API server and Helm.
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { ciliumChartLike } from '../support/charts.ts';
import { fullRun, helmMajors, tempFolder } from '../support/index.ts';
import { onLab, wipe } from '../support/on-lab.ts';

const DONE = { why: '', exitCode: 0 };

let lab;
beforeAll(async () => {
  lab = await startLab({ nodes: 0, simulated: true, kubeProxy: true, kubeadmConfig: true });
});
afterEach(() => wipe(lab));
afterAll(() => lab?.stop());

describe.each(fullRun ? helmMajors : [3])('V6, under Helm %i', (helm) => {
  const run = (...args) => onLab(lab, helm)(args);
  const chart = (version) => ['--chart', ciliumChartLike(tempFolder(), version)];

  test('a rerun and a rollback go by the waivers of their revision', async () => {
    expect(
      await run('install', ...chart('1.20.0'), '--set', 'MTU=10', '--waive', 'mtu-too-small=a test'),
    ).toMatchObject(DONE);
    expect(await run('install')).toMatchObject({
      ...DONE,
      report: { changed: false, findings: [{ waived: 'a test' }] },
    });
    const { report } = await run('upgrade', '--set', 'MTU=1400');
    expect(report.handOver.waivers).toBeUndefined();
    expect(await run('upgrade', '--set', 'MTU=20')).toMatchObject({ rules: ['mtu-too-small'] });
    expect(await run('rollback')).toMatchObject({ ...DONE, report: { revision: 3 } });
    expect(await run('install')).toMatchObject({ ...DONE, report: { changed: false } });
  });

  test('a preview is remembered for its minor, and for no later one', async () => {
    expect(await run('install', ...chart('1.30.0'), '--allow-preview')).toMatchObject(DONE);
    expect(await run('upgrade', ...chart('1.30.1'))).toMatchObject(DONE);
    expect(await run('upgrade', ...chart('1.31.0'), '--accept-version', '1.31.0')).toMatchObject({
      rules: ['version-not-served'],
    });
    expect(await run('upgrade', ...chart('1.31.0'), '--accept-version', '1.31.0', '--allow-preview')).toMatchObject(
      DONE,
    );
    expect(await run('rollback', '--accept-version', '1.30.1')).toMatchObject(DONE);
  });

  test('a rollback from Cilium 1.19 to 1.18 works as its hint says', async () => {
    expect(await run('install', ...chart('1.18.6'))).toMatchObject(DONE);
    expect(await run('upgrade', ...chart('1.19.6'), '--accept-version', '1.19.6')).toMatchObject(DONE);
    const { report, rules } = await run('rollback');
    expect(rules).toEqual(['downgrade']);
    const flags = report.findings.find(({ rule }) => rule === 'downgrade').hint.match(/--\S+ \S+/g);
    expect(await run('rollback', ...flags.join(' ').split(' '))).toMatchObject({
      ...DONE,
      report: { handOver: { version: '1.18.6' } },
    });
  });
});
