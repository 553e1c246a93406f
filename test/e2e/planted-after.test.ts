// doctor, verify and install on a running network, on a cluster that the real kubeadm has made.
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { busyboxImage, type Lab, startLab } from '../lab/index.ts';
import { cnistrap } from '../support/cnistrap.ts';
import { eventually, needsFullRun, needsRealNodes } from '../support/index.ts';
import { remove } from '../support/on-lab.ts';
import { AFTER_INSTALL } from './diagnosis/planted.ts';
import { alarms, expectNoProbes, RECORD_PATH, restartDns, withTunnelnet, wordsOf } from './diagnosis/tunnelnet.ts';

const APP = '/api/v1/namespaces/default/pods';

describe.runIf(needsRealNodes() && needsFullRun())('on a running network', () => {
  let lab: Lab;
  let run;
  let unproven;
  const healthy = () =>
    eventually(async () => expect(alarms(await run('doctor'))).toEqual([]), { timeout: 150_000, interval: 1000 });
  /** An install as it runs when the network has never been seen to work. */
  async function firstInstall(...flags) {
    await lab.api.request('PATCH', RECORD_PATH, { data: unproven });
    return run('install', ...flags);
  }

  beforeAll(async () => {
    lab = await startLab({ kubeadm: true });
    run = withTunnelnet(lab);
    expect(await run('install', '--no-wait')).toMatchObject({ exitCode: 0 });
    unproven = (await lab.api.request('GET', RECORD_PATH)).data;
  });
  afterEach(() => expectNoProbes(lab));
  afterAll(() => lab?.stop());

  test('a first install proves traffic, and a later one or --no-verify does not try', async () => {
    expect(await run('install')).toMatchObject({ why: '', exitCode: 0, report: { verified: true, findings: [] } });
    const untested = { exitCode: 0, report: { outcome: 'ready', verified: false, findings: [] } };
    expect(await run('install')).toMatchObject(untested);
    expect(await firstInstall('--no-verify')).toMatchObject(untested);
  });

  test('G1: without probes, a clean result says that no traffic was tested', async () => {
    for (const command of ['status', 'doctor']) {
      const { stdout, exitCode } = await cnistrap([command], { env: lab.env() });
      expect([stdout, exitCode]).toEqual([expect.stringContaining('no traffic was tested'), 0]);
    }
  });

  test('a healthy cluster raises no alarm', { timeout: 20 * 60_000 }, async () => {
    for (let round = 0; round < 5; round++) {
      const results = await Promise.all([run('doctor', '--probe'), run('preflight')]);
      expect(results.flatMap(alarms)).toEqual([]);
    }
    const { checks } = (await run('verify')).report;
    expect(
      checks
        .filter(({ from }) => from === 'n1')
        .map(({ kind, to, outcome }) => [kind, to, outcome].filter(Boolean).join(' ')),
    ).toEqual([
      'same-node n1 passed',
      'cross-node n2 passed',
      'node-address n1 passed',
      'udp n1 passed',
      'udp n2 passed',
      'host-to-pod n1 passed',
      'host-to-pod n2 passed',
      'full-size-packet n2 passed',
      'source-address n2 passed',
      'service n1 passed',
      'service n2 passed',
      'api-server n1 passed',
      'hairpin n1 passed',
      'node-port passed',
      'host-port n1 skipped',
      'policy n1 skipped',
      'dns passed',
      'outside-dns passed',
      'running-pods skipped',
    ]);
  });

  test('admission that refuses the probes leaves a first install ready, and fails --verify', async () => {
    const metadata = { namespace: 'kube-system', name: 'full' };
    await lab.apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { pods: '1' } } });
    onTestFinished(() => lab.kubectl('delete', 'quota', '-n', 'kube-system', 'full'));
    await eventually(async () => (await lab.get('quota', '-n', 'kube-system', 'full')).status.used !== undefined);
    const result = await firstInstall();
    expect(result).toMatchObject({ exitCode: 0, report: { outcome: 'ready', verified: false } });
    expect(wordsOf(result.report.findings[0])).toMatch(/Traffic was not tested.*exceeded quota/s);
    expect(await run('install', '--verify')).toMatchObject({ exitCode: 1, rules: ['probe-failed'] });
    expect(await run('verify', '--probe-namespace=default')).toMatchObject({ why: '', exitCode: 0 });
  });

  test('E22, G8: an APIService that is down is named, and verify still leaves nothing', async () => {
    const spec = {
      group: 'projectcalico.org',
      version: 'v3',
      groupPriorityMinimum: 1,
      versionPriority: 1,
      insecureSkipTLSVerify: true,
      service: { namespace: 'default', name: 'absent' },
    };
    await lab.apply({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v3.projectcalico.org' },
      spec,
    });
    onTestFinished(() => lab.kubectl('delete', 'apiservice', 'v3.projectcalico.org'));
    await eventually(async () =>
      expect((await run('doctor')).why).toMatch(
        /^APIService\/v3.projectcalico.org is down.*no namespace can be deleted/,
      ),
    );
    expect(await run('verify')).toMatchObject({ exitCode: 0, report: { findings: [] } });
  });

  test.each([
    [
      'E7',
      { n2: 'projectcalico.org/IPv4Address=10.0.2.15/24' },
      'wrong-address',
      /n2 announces 10.0.2.15, and its InternalIP is 198.18.0.12/,
    ],
    [
      'E8',
      { n1: 'flannel.alpha.coreos.com/public-ip=10.0.2.15', n2: 'flannel.alpha.coreos.com/public-ip=10.0.2.15' },
      'duplicate-address',
      /10.0.2.15 is used by several nodes.*n1, n2/,
    ],
  ])('%s: the address that an agent announces', async (_, annotations, rule, words) => {
    for (const [node, annotation] of Object.entries(annotations)) {
      await lab.kubectl('annotate', 'node', node, annotation);
      onTestFinished(() => lab.kubectl('annotate', 'node', node, annotation.replace(/=.*/, '-')));
    }
    const [first] = (await run('doctor')).report.findings;
    expect([first.rule, wordsOf(first)]).toEqual([rule, expect.stringMatching(words)]);
  });

  test.each(AFTER_INSTALL)('$name', async ({ plant, mend, probe, rule, words, ...more }) => {
    await healthy();
    await plant(lab);
    onTestFinished(async () => {
      await mend(lab);
      await remove(lab, `${APP}/app?gracePeriodSeconds=0`);
      if (more.restartsDns) await restartDns(lab);
    });
    const spec = { nodeName: 'n2', containers: [{ name: 'app', image: busyboxImage }] };
    if (more.needsPod) await lab.api.request('POST', APP, { metadata: { name: 'app' }, spec });
    await eventually(
      async () => {
        const { report, exitCode } = await run('doctor', ...(probe ? ['--probe'] : []));
        expect(wordsOf(report.findings[0])).toMatch(words);
        expect([report.findings[0].rule, exitCode]).toEqual([rule, 1]);
      },
      { timeout: 120_000, interval: 1000 },
    );
    if (more.keepsTraffic) return;
    const installed = await firstInstall('--timeout=60s');
    expect(installed.report).toMatchObject({ ok: false, verified: false });
    expect(installed.stdout).not.toContain('traffic-not-tested');
    if (more.install)
      expect([installed.exitCode, wordsOf(installed.report.findings[0])]).toEqual([
        1,
        expect.stringMatching(more.install),
      ]);
  });

  test('E16: a changed ConfigMap is reported until its pods restart', async () => {
    await healthy();
    const rulesOf = (result) => alarms(result).map(({ rule }) => rule);
    expect(rulesOf(await run('upgrade', '--set', 'note=only-a-label', '--no-verify'))).toEqual([]);
    const flags = ['--set', 'note=only-a-label,mtu=1400'];
    // A run that waits restarts the agents itself.
    expect(await run('upgrade', ...flags, '--no-wait')).toMatchObject({ exitCode: 0 });
    for (const command of ['status', 'doctor'])
      expect(wordsOf(alarms(await run(command))[0])).toMatch(/2 of 2 pods of DaemonSet\/kube-system\/tunnelnet/);
    expect(rulesOf(await run('upgrade', ...flags, '--restart-pods'))).toEqual([]);
    expect(await lab.onNode('n2', 'cat', ['/sys/class/net/tunnet0/mtu'])).toBe('1400');
    expect(await run('plan', ...flags, '--detailed-exitcode')).toMatchObject({ exitCode: 0 });
  });

  test('a node that the agent leaves out is not ready, and an invalid image ends the wait at once', async () => {
    const node = { metadata: { name: 'n3', labels: { 'kubernetes.io/os': 'linux' } }, spec: { taints: [] } };
    await lab.kubectl('label', 'nodes', 'n1', 'n2', 'net=yes');
    expect(await run('upgrade', '--reuse-values', '--set', 'nodeSelector.net=yes')).toMatchObject({
      why: '',
      exitCode: 0,
    });
    await lab.api.request('POST', '/api/v1/nodes', node);
    expect(await run('status')).toMatchObject({ exitCode: 1, rules: ['node-without-agent'] });
    expect(await run('status', '--max-unready-nodes=1')).toMatchObject({ exitCode: 0 });
    await remove(lab, '/api/v1/nodes/n3');
    const invalid = ['upgrade', '--reuse-values', '--set', 'image=Not/Valid:1'];
    const rules = expect.arrayContaining(['image-pull']);
    expect(await run(...invalid)).toMatchObject({ exitCode: 1, rules, report: { outcome: 'refused' } });
    await run(...invalid, '--no-wait');
    expect(await run('status', '--wait')).toMatchObject({ exitCode: 1, rules });
  });
});
