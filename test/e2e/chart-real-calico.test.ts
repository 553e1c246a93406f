// The bundled chart with the real operator and real Calico, under the chart's own service account.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { conditionStatus, type Lab, startLab } from '../lab/index.ts';
import { calicoChart, valuesFlag } from '../support/calico-chart.ts';
import { eventually, needsFullRun, needsImages } from '../support/index.ts';

const components = ['node', 'cni', 'typha', 'kube-controllers', 'apiserver', 'pod2daemon-flexvol', 'goldmane'];
const images = ['operator-v1.42.3', ...components.map((name) => `calico-${name}-v3.32.1`)];
const release = ['calico', '--namespace=tigera-operator'];

describe.runIf(needsImages(...images) && needsFullRun())('real Calico with no kube-proxy', () => {
  let lab: Lab;
  let values: string;

  const operatorLog = () => lab.kubectl('logs', '--namespace=tigera-operator', 'deployment/tigera-operator');
  const isAvailable = async (name) =>
    conditionStatus(await lab.api.request('GET', `/apis/operator.tigera.io/v1/tigerastatuses/${name}`), 'Available');

  beforeAll(async () => {
    lab = await startLab({ nodes: 2, images });
    // The lab's control plane has a route to each node's own CIDR, so each node gets that range as its pool.
    const ipPools = (await lab.get('nodes')).items.map(({ metadata, spec }) => ({
      cidr: spec.podCIDR,
      encapsulation: 'VXLAN',
      nodeSelector: `kubernetes.io/hostname == "${metadata.name}"`,
    }));
    values = valuesFlag(lab.folder, {
      installation: { calicoNetwork: { bgp: 'Disabled', ipPools } },
      whisker: { enabled: false },
      kubernetesServiceEndpoint: { host: lab.apiAddress.host, port: String(lab.apiAddress.port) },
      defaultFelixConfiguration: { enabled: true, usageReportingEnabled: false },
    });
  });

  afterAll(() => lab?.stop());

  test('one Helm command brings Calico up, and the operator is refused nothing', async () => {
    await lab.helm(4, 'install', ...release, calicoChart, '--create-namespace', values);
    for (const name of ['calico', 'apiserver', 'tiers', 'ippools', 'goldmane']) {
      await eventually(async () => expect(await isAvailable(name), name).toBe('True'), { timeout: 300_000 });
    }
    expect(await operatorLog()).not.toMatch(/forbidden/i);
  });

  test('pods on two nodes talk over VXLAN', async () => {
    const [one, two] = await Promise.all([lab.startPod('one', 'n1'), lab.startPod('two', 'n2')]);
    await eventually(() => lab.ping(one, two));
    expect(await lab.onNode('n1', 'ip', ['route', 'get', two.ip])).toContain('dev vxlan.calico');
  });

  test('the operator has replaced every placeholder', async () => {
    const { items } = await lab.get('customresourcedefinitions');
    const former = items.filter(({ metadata }) => metadata.annotations?.['cnistrap/placeholder']);
    expect(former).toHaveLength(5);
    for (const { spec } of former) expect(spec.versions[0].schema.openAPIV3Schema).toHaveProperty('properties.spec');
  });

  test('Helm 4 upgrades after the write-back, but not without the pools', async () => {
    await lab.helm(4, 'upgrade', ...release, calicoChart, values);
    await expect(lab.helm(4, 'upgrade', ...release, calicoChart, '--reset-values')).rejects.toThrow('live IP pool');
  });

  test('uninstall takes Calico down in order', async () => {
    await lab.kubectl('delete', 'pods', 'one', 'two');
    expect(await operatorLog()).not.toMatch(/forbidden/i);
    await lab.helm(4, 'uninstall', ...release);
    expect((await lab.get('installations')).items).toEqual([]);
    await eventually(async () => expect((await lab.get('pods', '--namespace=calico-system')).items).toEqual([]));
  });
});
