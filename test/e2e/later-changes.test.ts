// Changes after the hand-over, with a real API server, Helm and controllers, simulated nodes and the stand-in operator.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/index.ts';
import { operatorChartLike, stagedChart } from '../support/charts.ts';
import { eventually, fullRun, suiteFolder } from '../support/index.ts';
import { hintedCommands, history, onLab, wipe } from '../support/on-lab.ts';
import { startStandInOperator } from '../support/stand-in-operator.ts';
import { killAt } from './migration/looks.ts';

const NETWORK = 'installation.calicoNetwork';
const INSTALLATION = '/apis/operator.tigera.io/v1/installations/default';
const FELIX = 'felixconfigurations.crd.projectcalico.org';
const POOL = { cidr: '10.244.0.0/17', encapsulation: 'VXLAN' };
const pools = (...list) => ['--set-json', `${NETWORK}.ipPools=${JSON.stringify(list)}`];
const folder = suiteFolder();
let lab;
const run = (...args) => onLab(lab)(args);
const ok = { why: '', exitCode: 0 };
const policies = async () =>
  (await lab.get('validatingadmissionpolicies', '-lapp.kubernetes.io/managed-by=cnistrap')).items.map(
    ({ metadata }) => metadata.name,
  );

beforeAll(async () => {
  lab = await startLab({ nodes: 4, simulated: true, kubeProxy: true, kubeadmConfig: true });
});
afterAll(() => lab?.stop());

describe('Calico', () => {
  let operator;
  const change = async (...args) => {
    const result = await run(...args, '--no-wait');
    await operator.settled();
    return result;
  };
  const upgrade = (...args) => change('upgrade', '--reuse-values', ...args);
  const network = async () => (await lab.api.request('GET', INSTALLATION)).spec.calicoNetwork;
  const felix = async () => (await lab.get(`${FELIX}/default`)).spec;

  beforeAll(async () => {
    operator = await startStandInOperator(lab, { speed: 200 });
    expect(await run('install', '--profile', 'calico-vxlan', ...pools(POOL), '--no-verify')).toMatchObject(ok);
  });
  afterAll(() => operator?.stop());

  test('U22: the cluster refuses to drop the pool, and says how to do it on purpose', async () => {
    const drop = (list) =>
      lab.run('kubectl', [
        'patch',
        'installation',
        'default',
        '--type=merge',
        '--dry-run=server',
        '-p',
        JSON.stringify({ spec: { calicoNetwork: { ipPools: list } } }),
      ]);
    const { stderr } = await eventually(async () => {
      const result = await drop(null);
      return result.failed && result;
    });
    expect(stderr).toContain(`delete the IP pool ${POOL.cidr}`);
    expect((await drop([POOL, { ...POOL, cidr: '10.244.128.0/17' }])).stderr).toBe('');
    const account = '--as=system:serviceaccount:tigera-operator:tigera-operator';
    await lab.kubectl(
      'patch',
      'installation',
      'default',
      account,
      '--type=merge',
      '--dry-run=server',
      '-p',
      '{"spec":{"calicoNetwork":{"ipPools":[]}}}',
    );
    await lab.kubectl(.../kubectl (.*)/.exec(stderr)[1].split(' '));
    expect((await drop(null)).stderr).toBe('');
    await lab.kubectl('annotate', 'installation', 'default', 'cnistrap.io/remove-pools-');
  });

  test("U7, U17: the operator's FelixConfiguration joins the release, and stays with people's settings when it leaves", async () => {
    const made = {
      apiVersion: 'crd.projectcalico.org/v1',
      kind: 'FelixConfiguration',
      metadata: { name: 'default' },
      spec: { healthPort: 9099 },
    };
    await lab.api.request('POST', '/apis/crd.projectcalico.org/v1/felixconfigurations', made);
    expect(
      await upgrade('--set', 'defaultFelixConfiguration.enabled=true,defaultFelixConfiguration.vxlanPort=4790'),
    ).toMatchObject(ok);
    await lab.kubectl('patch', FELIX, 'default', '--type=merge', '-p', '{"spec":{"logSeverityScreen":"Debug"}}');
    expect(await felix()).toEqual({ healthPort: 9099, vxlanPort: 4790, logSeverityScreen: 'Debug' });
    expect(await change('rollback', '1')).toMatchObject(ok);
    expect(await felix()).toEqual({ healthPort: 9099, logSeverityScreen: 'Debug' });
  });

  test('Felix checks its routes often while a pool changes, and no longer, also after a kill', async () => {
    const override = async () =>
      (await lab.get(`${FELIX}/default`)).metadata.annotations?.['config.projectcalico.org/RouteRefreshInterval'];
    const args = ['upgrade', '--reuse-values', '--no-verify', ...pools({ ...POOL, nodeSelector: '!has(edge)' })];
    await killAt(lab, override, args);
    expect(await override()).toBe('1.5');
    expect(await run('rollback', '--no-verify')).toMatchObject(ok);
    expect(await override()).toBeUndefined();

    expect(await run(...args)).toMatchObject({ ...ok, stderr: expect.stringContaining('Felix checks its routes') });
    expect(await override()).toBeUndefined();
    expect(await change('rollback')).toMatchObject(ok);
  });

  test("U15: a rollback goes by its revision's profile", async () => {
    const toBgp = [
      '--profile',
      'calico-bgp',
      '--set',
      `${NETWORK}.bgp=Enabled`,
      ...pools({ ...POOL, encapsulation: 'None' }),
    ];
    expect(await upgrade(...toBgp)).toMatchObject(ok);
    expect(await change('rollback')).toMatchObject({ ...ok, report: { handOver: { profile: 'calico-vxlan' } } });
  });

  test("U14: a rollback removes an unused IPv6 pool, and the operator's address detection for it", async () => {
    expect(await upgrade('--profile', 'calico', ...pools(POOL, { ...POOL, cidr: 'fd00:244::/64' }))).toMatchObject(ok);
    await lab.api.request('PATCH', `${INSTALLATION}?fieldManager=operator`, {
      spec: { calicoNetwork: { nodeAddressAutodetectionV6: { firstFound: true } } },
    });
    expect(await run('rollback')).toMatchObject(ok);
    expect(await network()).toMatchObject({ ipPools: [POOL] });
    expect(await network()).not.toHaveProperty('nodeAddressAutodetectionV6');
  });

  test('U12: manageCRDs=false over a placeholder is refused before the write', async () => {
    const empty = await startLab({ nodes: 0, simulated: true, kubeProxy: true });
    onTestFinished(() => empty.stop());
    expect(await onLab(empty)(['install', '--set', 'manageCRDs=false'])).toMatchObject({
      exitCode: 1,
      rules: ['crds-missing'],
    });
    expect(await history(empty)).toEqual([]);
  });

  test("U18: the operator's default method of address detection gives way to the one that is asked for", async () => {
    // Upstream's chart, unlike the bundled one, does not turn firstFound off.
    const chart = operatorChartLike(folder, 'v3.32.1', 'v1.42.3');
    await lab.run('sed', ['-i', '/set \\. "firstFound"/d', `${chart}/templates/installation.yaml`]);
    expect((await network()).nodeAddressAutodetectionV4).toEqual({ firstFound: true });
    const skipping = ['--set', `${NETWORK}.nodeAddressAutodetectionV4.skipInterface=docker0`];
    expect(await upgrade('--chart', chart, ...skipping)).toMatchObject(ok);
    expect((await network()).nodeAddressAutodetectionV4).toEqual({ skipInterface: 'docker0' });
  });

  test('U18: a method that a person has set in the cluster is not combined with another', async () => {
    await lab.kubectl(
      'patch',
      'installation',
      'default',
      '--type=merge',
      '-p',
      '{"spec":{"calicoNetwork":{"nodeAddressAutodetectionV4":{"skipInterface":null,"canReach":"10.0.0.1"}}}}',
    );
    const result = await upgrade('--set-json', `${NETWORK}.nodeAddressAutodetectionV4={"skipInterface":"br0"}`);
    expect(result).toMatchObject({
      exitCode: 1,
      why: expect.stringContaining('Together with what is in the cluster already'),
    });
  });

  test('uninstall takes the policy with it', async () => {
    expect(await policies()).toEqual(['cnistrap-fence']);
    expect(await run('uninstall', '--yes')).toMatchObject(ok);
    expect(await policies()).toEqual([]);
  });
});

describe('a chart of your own', () => {
  const notes = async () =>
    Object.fromEntries(
      (await lab.get('pods', '-n', 'kube-system', '-lapp=agent')).items.map(({ spec, metadata }) => [
        spec.nodeName,
        metadata.annotations.note,
      ]),
    );

  beforeAll(async () => {
    await wipe(lab);
    await Promise.all(lab.nodes.map((node) => lab.setNodeReady(node, true)));
  });

  test('goes to the canary and then in batches, and says that no traffic was tested', async () => {
    expect(await run('install', '--chart', stagedChart(folder))).toMatchObject(ok);
    const { report: plan } = await run('plan', '--set', 'note=two', '--reuse-values');
    expect(plan.steps).toContainEqual(expect.objectContaining({ name: 'roll', reach: 'node by node' }));
    expect(await run('upgrade', '--set', 'note=two', '--canary', 'n9')).toMatchObject({
      exitCode: 2,
      rules: ['usage'],
    });
    const { stderr, report } = await run('upgrade', '--set', 'note=two', '--canary', 'n3');
    expect(stderr.match(/Changed .*/g)).toEqual([
      'Changed n3 (1 of 4 nodes)',
      'Changed n1, n2 (3 of 4 nodes)',
      'Changed n4 (4 of 4 nodes)',
    ]);
    expect(report).toMatchObject({
      outcome: 'ready',
      verified: false,
      findings: [{ rule: 'traffic-not-tested', severity: 'warning' }],
    });
  });

  test('a new version whose canary fails is held there, and the printed command goes back', async () => {
    const held = await run(
      'upgrade',
      '--chart',
      stagedChart(folder, '1.1.0'),
      '--set',
      'note=three,fate=crash',
      '--canary',
      'n2',
    );
    expect(held).toMatchObject({
      exitCode: 4,
      rules: ['crash-loop', 'change-unfinished'],
      report: { outcome: 'held' },
    });
    expect(await notes()).toEqual({ n1: 'two', n2: 'three', n3: 'two', n4: 'two' });
    for (const command of ['status', 'doctor']) expect((await run(command)).rules).toContain('change-unfinished');
    expect(await run(...hintedCommands(held).find(([name]) => name === 'rollback'))).toMatchObject({
      ...ok,
      report: { outcome: 'ready' },
    });
    expect([Object.values(await notes()), await policies()]).toEqual([['two', 'two', 'two', 'two'], []]);
  });

  test('a canary whose kubelet falls silent stops the change', async () => {
    const upgrading = run(
      'upgrade',
      '--reuse-values',
      '--set-string',
      'fate=false',
      '--canary',
      'n4',
      '--on-failure',
      'hold',
    );
    await eventually(
      async () => (await lab.get('pods', '-n', 'kube-system', '-llab.test/simulate=false')).items.length > 0,
    );
    await lab.api.request('PATCH', '/api/v1/nodes/n4/status', {
      status: { conditions: [{ type: 'Ready', status: 'Unknown' }] },
    });
    expect(await upgrading).toMatchObject({
      rules: ['node-unreachable', 'change-unfinished'],
      report: { outcome: 'held' },
    });
    await lab.setNodeReady('n4', true);
    expect(await run('rollback')).toMatchObject(ok);
  });

  test.runIf(fullRun)('--no-canary lets the DaemonSet roll by itself', async () => {
    const { stderr, exitCode } = await run('upgrade', '--set', 'note=four', '--no-canary');
    expect([exitCode, stderr.match(/Changed .*/g), Object.values(await notes())]).toEqual([
      0,
      null,
      ['four', 'four', 'four', 'four'],
    ]);
  });

  test('U6: with OnDelete, it says which nodes run the old agent', async () => {
    const outdated = expect.objectContaining({
      rule: 'agents-outdated',
      message: expect.stringContaining('nodes n1, n2, n3'),
    });
    expect((await run('upgrade', '--set', 'note=five,strategy=OnDelete')).report.findings).toContainEqual(outdated);
    expect((await run('status')).report.findings).toContainEqual(outdated);
  });
});
