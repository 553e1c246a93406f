import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { cnistrapPath } from '../support/cnistrap.ts';
import { killAfter, startFaultProxy } from '../support/fault-proxy.ts';
import { eventually, fullRun, helmMajors, helmPath, labnetChart, labnetProfile, tempFolder } from '../support/index.ts';
import { hintedCommands, history, LEASE_PATH, onLab, remove, uidsOf, wipe } from '../support/on-lab.ts';

const INSTALL = ['install', '--profile', labnetProfile];
let lab;
let proxy;

beforeAll(async () => {
  lab = await startLab({ nodes: 0, simulated: true });
  proxy = await startFaultProxy(lab);
});
afterEach(async () => {
  proxy.intercept = () => false;
  await wipe(lab);
});
afterAll(() => {
  proxy?.stop();
  return lab?.stop();
});

/** False if the command finished without a write that `isLast` picks. */
async function killed(isLast, args, helm) {
  const { killed, exitCode, stderr } = await killAfter(lab, proxy, isLast, args, helm);
  if (!killed) expect(exitCode, stderr).toBe(0);
  return killed;
}

/** Kills the command after its first write, then its second, and so on; each time the same command must finish the job. */
async function killAtEveryStep({ helm, args, before, after, stride = 1 }) {
  let step = 1;
  for (; ; step += stride) {
    await before();
    let writes = 0;
    if (!(await killed(() => ++writes === step, args, helm))) return step;
    // The wait for a dead run's lease has its own test.
    await remove(lab, LEASE_PATH);
    await after(await onLab(lab, helm)(args), step);
  }
}

describe.each(helmMajors)('under Helm %i', (helm) => {
  const run = (args) => onLab(lab, helm)(args);
  const podLabels = async () =>
    (await lab.api.request('GET', '/apis/apps/v1/namespaces/labnet/deployments/labnet-operator')).spec.template.metadata
      .labels;
  const fresh = async () => {
    await wipe(lab);
    expect(await run(INSTALL)).toMatchObject({ why: '', exitCode: 0 });
  };
  const expectDeployed = async (result, step) => {
    expect(result, `after write ${step}`).toMatchObject({
      why: '',
      exitCode: 0,
      report: { outcome: 'awaiting-nodes' },
    });
    expect((await history(lab)).at(-1), `after write ${step}`).toMatch(/deployed$/);
  };
  const slow = { timeout: 20 * 60_000 };

  test.runIf(fullRun || helm === 4)(
    `an install that is killed after ${fullRun ? 'any' : 'every seventh'} write is finished by the next`,
    slow,
    async () => {
      const after = async (result, step) => {
        await expectDeployed(result, step);
        expect(await lab.api.request('GET', '/apis/labnet.example/v1/networks/default')).toHaveProperty('spec');
      };
      expect(
        await killAtEveryStep({ helm, args: INSTALL, before: () => wipe(lab), after, stride: fullRun ? 1 : 7 }),
      ).toBeGreaterThan(10);
    },
  );

  test.runIf(fullRun)('so is an upgrade and a rollback, and no object is made again', slow, async () => {
    await fresh();
    const uids = await uidsOf(lab, 'crds,networks,deployments');
    let round = 0;
    const upgrade = ['upgrade', '--set', ''];
    const next = () => upgrade.splice(2, 1, `podLabels.round=r${++round}`);
    const expectRound = (behind) => async (result, step) => {
      await expectDeployed(result, step);
      expect((await podLabels()).round, `after write ${step}`).toBe(`r${round - behind}`);
    };
    await killAtEveryStep({ helm, args: upgrade, before: next, after: expectRound(0) });

    const twoUpgrades = async () => {
      for (const _ of [1, 2]) {
        next();
        await run(upgrade);
      }
    };
    // Once the record is concluded the rollback is over, and another would go back once more.
    const rolledBack = async (result, step) =>
      result.report.changed && (await podLabels()).round === `r${round}`
        ? expectDeployed(result, step)
        : expectRound(1)(result, step);
    await killAtEveryStep({ helm, args: ['rollback'], before: twoUpgrades, after: rolledBack });
    expect(await uidsOf(lab, 'crds,networks,deployments')).toEqual(uids);
  });

  test.runIf(fullRun)('so is a move to another name', slow, async () => {
    await killAtEveryStep({
      ...{ helm, args: ['adopt', '--release', 'network', '--yes'], before: fresh, stride: 2 },
      after: async (result, step) => {
        await expectDeployed(result, step);
        expect((await history(lab)).filter((line) => !line.startsWith('network '))).toEqual([]);
        expect(result.report.handOver).toMatchObject({ release: 'network', profile: 'labnet' });
      },
    });
  });

  test.runIf(fullRun || helm === 4)('a rename that was cut off stops other commands, and is finished', async () => {
    await fresh();
    const rename = ['adopt', '--release', 'network', '--yes'];
    expect(await killed(({ url }) => url.includes('/secrets'), rename, helm)).toBe(true);
    await remove(lab, LEASE_PATH);
    await lab.helm(
      helm,
      'upgrade',
      'network',
      labnetChart,
      '-n',
      'labnet',
      '--reuse-values',
      '--set=podLabels.by=helm',
    );
    for (const args of [['install'], ['uninstall', '--yes']]) {
      const refused = await run(args);
      expect([refused.rules, hintedCommands(refused)]).toEqual([['release-conflict'], [rename]]);
    }
    await expectDeployed(await run(rename), 0);
    expect(await history(lab)).toEqual(['network 1 superseded', 'network 2 superseded', 'network 3 deployed']);
    expect(await podLabels()).toMatchObject({ by: 'helm' });
  });

  test.runIf(fullRun)('so is an uninstall', slow, async () => {
    const after = async ({ rules }, step) => {
      expect(
        rules.filter((rule) => rule !== 'not-installed'),
        `after write ${step}`,
      ).toEqual([]);
      expect(await history(lab)).toEqual([]);
      expect((await lab.get('crds,deployments', '-A')).items).toEqual([]);
    };
    await killAtEveryStep({ helm, args: ['uninstall', '--yes', '--delete-crds'], before: fresh, after, stride: 2 });
  });

  test('three runs at once all succeed, with one install', async () => {
    const results = await Promise.all([1, 2, 3].map(() => run(INSTALL)));
    expect(results).toMatchObject([1, 2, 3].map(() => ({ why: '', exitCode: 0 })));
    expect(results.filter(({ report }) => report.changed)).toHaveLength(1);
    expect(await history(lab)).toEqual(['labnet 1 deployed']);
  });
});

test("a dead run's lease expires by itself, and its pending release is repaired", async () => {
  await killed(({ url }) => url.includes('/secrets'), INSTALL, 3);
  expect(await history(lab)).toEqual(['labnet 1 pending-install']);
  expect((await lab.api.request('GET', LEASE_PATH)).spec.leaseDurationSeconds).toBeLessThanOrEqual(30);

  expect(await onLab(lab, 3)(INSTALL)).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/another cnistrap run.*Marked the interrupted/s),
  });
  expect(await history(lab)).toEqual(['labnet 1 superseded', 'labnet 2 deployed']);
  await expect(lab.api.request('GET', LEASE_PATH)).rejects.toThrow('404');
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s reaches Helm, and the run exits %i', async (signal, exitCode) => {
  const folder = tempFolder();
  const slowHelm = join(folder, 'helm');
  const waiting = `trap 'echo stopped >${folder}/log; exit 1' TERM; echo started >${folder}/log; while :; do sleep 0.1; done`;
  writeFileSync(slowHelm, `#!/bin/sh\nif [ "$1" = upgrade ]; then ${waiting}; fi\nexec ${helmPath(4)} "$@"\n`);
  chmodSync(slowHelm, 0o755);
  const log = async () => (await lab.run('cat', [`${folder}/log`])).stdout;

  const subprocess = lab.run(cnistrapPath, [...INSTALL, '--helm', slowHelm]);
  await eventually(async () => (await log()) === 'started');
  subprocess.kill(signal);
  expect(await subprocess).toMatchObject({ exitCode, stderr: expect.stringContaining(`Stopped by ${signal}`) });
  expect(await log()).toBe('stopped');
  await expect(lab.api.request('GET', LEASE_PATH)).rejects.toThrow('404');
});
