// Every way to name a chart, and upstream's Calico charts, with a real API server and the stand-in operator.
import { copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { valuesFlag, vxlanValues } from '../support/calico-chart.ts';
import { startRegistry, startRepository } from '../support/chart-servers.ts';
import { AGENT_TEMPLATE, writeChartFolder } from '../support/charts.ts';
import { fullRun, helmMajors, needsFullRun, suiteFolder, tempFolder, upstreamChart } from '../support/index.ts';
import { history, onLab, uidsOf, wipe } from '../support/on-lab.ts';
import { startStandInOperator } from '../support/stand-in-operator.ts';

const folder = suiteFolder();
const CRDS_CHART = 'crd.projectcalico.org.v1-v3.32.1';
const upstream = [
  ...['v3.29.7', 'v3.30.7', 'v3.31.7', 'v3.32.1'].map((version) => `tigera-operator-${version}`),
  CRDS_CHART,
].map(upstreamChart);
let lab;
let repository;
let registry;

beforeAll(async () => {
  [lab, repository, registry] = await Promise.all([
    startLab({ nodes: 0, simulated: true, kubeProxy: true }),
    startRepository(folder),
    startRegistry(folder),
  ]);
  for (const version of ['1.0.0', '1.1.0']) {
    await lab.helm(
      4,
      'package',
      writeChartFolder(join(folder, version), 'own', { 'templates/agent.yaml': AGENT_TEMPLATE }, version),
      '-d',
      folder,
    );
    await lab.helm(4, 'push', join(folder, `own-${version}.tgz`), `oci://${registry.address}/charts`, '--plain-http');
  }
  for (const chart of upstream.filter(Boolean)) {
    if (chart.endsWith('.tgz')) copyFileSync(chart, join(folder, basename(chart)));
    else await lab.helm(4, 'package', chart, '-d', folder);
  }
  await lab.helm(4, 'repo', 'index', folder);
});
afterAll(() => {
  repository?.stop();
  registry?.stop();
  return lab?.stop();
});

describe.each(fullRun ? helmMajors : [3])('with no nodes, under Helm %i', (helm) => {
  const run = (args) => onLab(lab, helm)(args);
  afterEach(() => wipe(lab));

  test.each([
    ['a repository', () => ['--chart', 'own', '--repo', repository.url]],
    ['a registry', () => ['--chart', `oci://${registry.address}/charts/own`]],
  ])('a chart from %s stays on its version until another is asked for', async (_, source) => {
    const versionAfter = async (...args) => {
      const { why, report } = await run(['install', ...args]);
      return why || report.handOver.chart.version;
    };
    expect(await versionAfter(...source(), '--version', '1.0.0')).toBe('1.0.0');
    expect(await versionAfter(...source())).toBe('1.0.0');
    expect(await versionAfter('--version', '1.1.0')).toBe('1.1.0');
    expect(await run(['install', ...source(), '--version', '9.0.0'])).toMatchObject({
      rules: ['chart-unreadable'],
      exitCode: 2,
    });
  });

  describe.runIf(upstream.every(Boolean) && needsFullRun())("upstream's", () => {
    const from = (version) => ['--chart', 'upstream', '--repo', repository.url, '--version', version];

    test('v3.29 goes to v3.30, needs acceptance for v3.31 and for a way back, and is told of a moved key', async () => {
      expect(await run(['install', ...from('v3.29.7'), '--set', 'kubeletVolumePluginPath=/var/lib/k0s'])).toMatchObject(
        { why: '', exitCode: 0 },
      );
      expect(await run(['upgrade', '--version', 'v3.30.7'])).toMatchObject({ why: '', exitCode: 0 });
      expect(await lab.helm(helm, 'get', 'manifest', 'calico', '-n', 'tigera-operator')).not.toMatch(
        /^kind: CustomResourceDefinition/m,
      );

      expect(await run(['upgrade', '--version', 'v3.31.7'])).toMatchObject({
        rules: ['moved-key'],
        stdout: expect.stringContaining('installation.kubeletVolumePluginPath'),
      });
      const moved = ['upgrade', '--version', 'v3.31.7', '--set', 'installation.kubeletVolumePluginPath=/var/lib/k0s'];
      expect(await run(moved)).toMatchObject({
        rules: ['breaking-upgrade'],
        stdout: expect.stringMatching(/--version v3.30.7.*--accept-version v3.31.7/),
      });
      expect(await run([...moved, '--accept-version', 'v3.31.6'])).toMatchObject({ rules: ['breaking-upgrade'] });
      expect(await onLab(lab, helm)(moved, { env: { CNISTRAP_ACCEPT_VERSION: 'v3.31.7' } })).toMatchObject({
        why: '',
        exitCode: 0,
      });
      expect(await run(['rollback'])).toMatchObject({ rules: ['downgrade'] });
      expect((await run(['rollback', '--accept-version', 'v3.30.7'])).report).toMatchObject({
        ok: true,
        handOver: { version: 'v3.30.7' },
      });
    });

    test('v3.32 from an archive takes its CRDs from beside it, or from --crds-chart, or is refused', async () => {
      const alone = join(tempFolder(), 'chart.tgz');
      copyFileSync(join(folder, 'tigera-operator-v3.32.1.tgz'), alone);
      expect(await run(['install', '--chart', alone])).toMatchObject({ rules: ['crds-missing'], exitCode: 1 });
      expect(await run(['plan', '--chart', upstream[3]])).toMatchObject({ why: '', exitCode: 0 });
      expect(await run(['install', '--chart', alone, '--crds-chart', upstream[4]])).toMatchObject({
        why: '',
        exitCode: 0,
      });
      expect(await history(lab)).toEqual(['calico 1 deployed']);
      expect((await run(['install', '--chart', alone])).report).toMatchObject({ ok: true, changed: false });
    });
  });
});

describe.runIf(upstream.every(Boolean) && needsFullRun()).each(helmMajors)(
  'with the stand-in operator, under Helm %i',
  (helm) => {
    test("a stale Available does not end an upgrade's wait, and the release moves between charts", async () => {
      const own = await startLab({ simulated: true, kubeProxy: true });
      const operator = await startStandInOperator(own);
      onTestFinished(async () => {
        await operator.stop();
        await own.stop();
      });
      const run = onLab(own, helm);
      const values = valuesFlag(own.folder, vxlanValues('10.244.0.0/16'));
      expect(await run(['install', '--chart', upstream[2], values])).toMatchObject({
        why: '',
        report: { outcome: 'ready' },
      });
      const uids = await uidsOf(own, 'installations,ippools.crd.projectcalico.org');

      void operator.pauseBefore((step) => step.recording === 'upgrade');
      const upgrade = ['upgrade', '--chart', upstream[3], values, '--set', 'podLabels.a=b'];
      expect(await run([...upgrade, '--timeout', '45s'])).toMatchObject({
        exitCode: 3,
        why: expect.stringContaining('not v3.32.1'),
      });
      expect((await own.get('tigerastatus', 'calico')).status.conditions).toContainEqual(
        expect.objectContaining({ type: 'Available', status: 'True' }),
      );
      operator.resume();
      expect(await run(upgrade)).toMatchObject({ why: '', report: { outcome: 'ready', changed: false } });

      expect(await run(['adopt', '--chart', 'bundled', '--yes'])).toMatchObject({
        why: '',
        report: { handOver: { chart: { origin: 'bundled' } } },
      });
      expect(await uidsOf(own, 'installations,ippools.crd.projectcalico.org')).toEqual(uids);
    });
  },
);
