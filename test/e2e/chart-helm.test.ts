// The bundled chart under plain Helm, with a real API server and the stand-in operator.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { conditionStatus, type Lab, startLab } from '../lab/index.ts';
import { calicoChart, valuesFlag, vxlanValues } from '../support/calico-chart.ts';
import { eventually, fullRun, helmMajors } from '../support/index.ts';
import { type StandInOperator, startStandInOperator } from '../support/stand-in-operator.ts';

let lab: Lab;
let operator: StandInOperator;

beforeAll(async () => {
  lab = await startLab({ nodes: 2, simulated: true });
  operator = await startStandInOperator(lab, { speed: 100 });
});

afterAll(async () => {
  await operator?.stop();
  await lab?.stop();
});

const [first, second] = ['10.244.0.0/17', '10.244.128.0/17'];
const release = ['calico', '--namespace=tigera-operator'];
const installation = () => lab.api.request('GET', '/apis/operator.tigera.io/v1/installations/default');
const crds = async () =>
  (await lab.api.request('GET', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).items;
const crdVersions = async () => (await crds()).map(({ metadata }) => [metadata.uid, metadata.generation]);
const livePools = async () =>
  (await lab.api.request('GET', '/apis/crd.projectcalico.org/v1/ippools')).items.map(({ spec }) => spec.cidr).sort();

describe.each(fullRun ? helmMajors : [4])('Helm %i', (major) => {
  async function helm(verb, values, ...flags) {
    await lab.helm(major, verb, ...release, calicoChart, valuesFlag(lab.folder, values), ...flags);
    await operator.settled();
  }
  const uninstall = () => lab.helm(major, 'uninstall', ...release);
  const withPools = (...ranges) => ({ ...vxlanValues(...ranges), podLabels: { team: 'network' } });

  afterAll(async () => {
    await uninstall();
    await lab.kubectl('delete', 'customresourcedefinitions', '--all');
  });

  test('one command installs on an empty cluster', async () => {
    expect(await crds()).toEqual([]);
    await helm('install', vxlanValues(first), '--create-namespace');
    expect(conditionStatus(await installation(), 'Ready')).toBe('True');
    expect(await livePools()).toEqual([first]);
  });

  test('upgrades go through after the write-back, also one that adds a pool', async () => {
    expect((await installation()).spec.calicoNetwork.linuxDataplane).toBe('Iptables');
    await helm('upgrade', vxlanValues(first));
    await helm('upgrade', withPools(first, second));
    expect(await livePools()).toEqual([first, second]);
    expect((await installation()).spec.calicoNetwork.ipPools[0].name).toBe('default-ipv4-ippool');
  });

  test.each([
    ['forgets the pools', { whisker: { enabled: false } }, `live IP pool ${second}, ${first}.`],
    ['leaves one pool out', vxlanValues(first), `live IP pool ${second}.`],
    ['lists no pool', vxlanValues(), 'live IP pool'],
    ['turns the Installation off', { installation: { enabled: false } }, 'would delete the Installation'],
  ])('an upgrade that %s fails and changes nothing', async (_, values, message) => {
    const before = await installation();
    await expect(helm('upgrade', values)).rejects.toThrow(message);
    expect((await installation()).spec).toEqual(before.spec);
    expect(JSON.parse(await lab.helm(major, 'status', ...release, '--output=json')).info.status).toBe('deployed');
  });

  test.runIf(major === 4)('changing a field that the operator filled in takes --force-conflicts', async () => {
    const change = [
      'upgrade',
      withPools(first, second),
      '--set=installation.calicoNetwork.hostPorts=Disabled',
    ] as const;
    await expect(helm(...change)).rejects.toThrow('conflict with "operator"');
    await helm(...change, '--force-conflicts');
    expect((await installation()).spec.calicoNetwork.hostPorts).toBe('Disabled');
  });

  test('allowPoolRemoval lets a pool go', async () => {
    await helm('upgrade', { ...vxlanValues(first), allowPoolRemoval: true });
    expect(await livePools()).toEqual([first]);
  });

  test('uninstall waits for Calico to go, and keeps the CRDs', async () => {
    const before = await crdVersions();
    await uninstall();
    await expect(installation()).rejects.toThrow('404');
    expect(await crdVersions()).toEqual(before);
  });

  test('a placeholder never replaces a CRD, even by force', async () => {
    const before = await crdVersions();
    if (major === 4) {
      await expect(helm('install', vxlanValues(first))).rejects.toThrow('use-skip-crds-if-present');
      await expect(helm('install', vxlanValues(first), '--force-conflicts')).rejects.toThrow('has been modified');
    }
    await helm('install', vxlanValues(first), ...(major === 4 ? ['--server-side=false'] : []));
    expect(await crdVersions()).toEqual(before);
    await uninstall();
  });

  test('a new install must list the pools that were left behind', async () => {
    await expect(helm('install', {}, '--skip-crds')).rejects.toThrow(`live IP pool ${first}.`);
  });

  test('a pool that the operator chose survives upgrades that list none', async () => {
    await operator.reset();
    await helm('install', { installation: { calicoNetwork: { mtu: 1400 } } }, '--skip-crds');
    await helm('upgrade', { whisker: { enabled: false } });
    expect(await livePools()).toEqual(['192.168.0.0/16']);
    await expect(helm('upgrade', vxlanValues(first))).rejects.toThrow('live IP pool 192.168.0.0/16.');
  });
});

test('the chart refuses clusters on which the operator could not finish', async () => {
  const install = (...flags) => lab.helm(3, 'install', ...release, calicoChart, '--create-namespace', ...flags);
  await expect(install('--set=manageCRDs=false')).rejects.toThrow('only a placeholder');

  const labels = { 'k8s-app': 'calico-node' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'node', image: 'calico/node' }] } };
  const metadata = { name: 'calico-node', namespace: 'kube-system' };
  await lab.apply({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata,
    spec: { selector: { matchLabels: labels }, template },
  });
  await expect(install()).rejects.toThrow('cannot take over');
  await lab.kubectl('delete', 'daemonset/calico-node', '--namespace=kube-system');

  const versions = [{ name: 'v3', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  await lab.apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'ippools.projectcalico.org' },
    spec: { group: 'projectcalico.org', scope: 'Cluster', names: { kind: 'IPPool', plural: 'ippools' }, versions },
  });
  await expect(install()).rejects.toThrow('does not support native');
  await lab.kubectl('delete', 'customresourcedefinition/ippools.projectcalico.org');
});

test('the stand-in replays a refusal, an install, and an upgrade that begins with a stale Available', async () => {
  const apply = (values) =>
    lab.helm(3, 'upgrade', '--install', ...release, calicoChart, '--create-namespace', valuesFlag(lab.folder, values));
  const calico = () => lab.api.request('GET', '/apis/operator.tigera.io/v1/tigerastatuses/calico');
  const agentImage = async () =>
    (await lab.get('daemonset/calico-node', '--namespace=calico-system')).spec.template.spec.containers[0].image;
  const tigeraOperator = { version: 'v1.40.15' };

  await apply({ tigeraOperator, installation: { calicoNetwork: { bgp: 'Disabled', ipPools: [{ cidr: first }] } } });
  await eventually(async () => expect(JSON.stringify(await calico())).toContain('InvalidConfigurationError'));

  await apply({ tigeraOperator, ...vxlanValues(first) });
  await operator.settled();
  expect((await installation()).status.calicoVersion).toBe('v3.31.7');

  const paused = operator.pauseBefore((step) => step.recording === 'upgrade');
  await apply(vxlanValues(first));
  await paused;
  expect([conditionStatus(await calico(), 'Available'), await agentImage()]).toEqual([
    'True',
    'quay.io/calico/node:v3.31.7',
  ]);

  operator.resume();
  await operator.settled();
  expect([(await installation()).status.calicoVersion, await agentImage()]).toEqual([
    'v3.32.1',
    'quay.io/calico/node:v3.32.1',
  ]);
});
