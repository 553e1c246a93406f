import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { calicoChart, valuesFlag, vxlanValues } from '../support/calico-chart.ts';
import { cnistrap } from '../support/cnistrap.ts';
import { clientEnvironment, helmMajors, helmPath, suiteFolder, upstreamChart } from '../support/index.ts';

const folder = suiteFolder();
const upstream = upstreamChart('tigera-operator-v3.32.1');

const certs = {
  node: { cert: 'node\ncert\n', key: 'node key', commonName: 'node' },
  typha: { cert: 'typha cert', key: 'typha key', commonName: 'typha', caBundle: 'first\nsecond\n' },
};
const everything = {
  ...vxlanValues('10.244.0.0/16'),
  certs,
  imagePullSecrets: { mirror: '{"auths": {}}' },
  kubernetesServiceEndpoint: { host: 'api.example.test', port: 443 },
  defaultFelixConfiguration: { enabled: true, logSeverityScreen: 'Warning' },
};

describe.each(helmMajors)('Helm %i', (major) => {
  async function template(values, chart = calicoChart) {
    const args = ['template', 'calico', chart, '--namespace=tigera-operator', valuesFlag(folder, values)];
    const env = clientEnvironment(folder, major, '/dev/null');
    return (await execa(helmPath(major), args, { env, stripFinalNewline: false })).stdout;
  }

  async function render(values = {}, chart = calicoChart) {
    const objects = parseAllDocuments(await template(values, chart), { version: '1.1' }).map((each) => each.toJS());
    return Object.fromEntries(objects.filter(Boolean).map((each) => [`${each.kind}/${each.metadata.name}`, each]));
  }

  const pods = async (values) =>
    Object.values(await render(values)).flatMap((object) => object.spec?.template?.spec ?? []);
  const installation = async (spec) => (await render({ installation: spec }))['Installation/default'].spec;
  const pools = async (ipPools, rest = {}) =>
    (await installation({ ...rest, calicoNetwork: { ipPools } })).calicoNetwork.ipPools;
  const rules = async (values) => (await render(values))['ClusterRole/tigera-operator'].rules;

  test.each([
    ['no values', {}],
    ['every kind of object', everything],
    ['tolerations of its own', { tolerations: [{ key: 'dedicated', operator: 'Exists' }] }],
  ])('the post-renderer changes nothing, given %s', async (_, values) => {
    const input = await template(values);
    expect(await cnistrap(['post-render'], { input })).toMatchObject({ exitCode: 0, stdout: input });
  });

  test('both pods need no pod network, and let a drain finish', async () => {
    const both = await pods({ tolerations: [{ key: 'dedicated', operator: 'Exists' }] });
    expect(both).toHaveLength(2);
    for (const { hostNetwork, tolerations, containers } of both) {
      const keys = tolerations.map(({ key }) => key);
      expect(hostNetwork).toBe(true);
      expect(keys).toEqual(expect.arrayContaining(['node.kubernetes.io/not-ready', 'dedicated']));
      expect(keys).not.toContain(undefined);
      expect(keys).not.toContain('node.kubernetes.io/unschedulable');
      expect(containers[0].envFrom[0].configMapRef.name).toBe('kubernetes-services-endpoint');
    }
  });

  test.each([
    ['', 'ClusterFirstWithHostNet'],
    ['192.0.2.1', 'ClusterFirstWithHostNet'],
    ['2001:db8::1', 'ClusterFirstWithHostNet'],
    ['1.api.example.test', 'Default'],
  ])('the API host "%s" gives the DNS policy %s', async (host, policy) => {
    const both = await pods({ kubernetesServiceEndpoint: { host } });
    expect(both.map(({ dnsPolicy }) => dnsPolicy)).toEqual([policy, policy]);
  });

  test.each([
    ['192.0.2.1', 'Iptables', '192.0.2.1'],
    ['192.0.2.1', 'BPF', undefined],
    ['127.0.0.1', 'Iptables', undefined],
    ['api.example.test', 'Iptables', undefined],
  ])('with the API host %s and %s, the pod network gets the host %s', async (host, linuxDataplane, expected) => {
    const values = { kubernetesServiceEndpoint: { host }, installation: { calicoNetwork: { linuxDataplane } } };
    const { data } = (await render(values))['ConfigMap/kubernetes-services-endpoint'];
    expect(data.KUBERNETES_SERVICE_HOST_POD_NETWORK).toBe(expected);
  });

  test('pools leave the operator nothing to fill in', async () => {
    const common = {
      allowedUses: ['Workload', 'Tunnel'],
      assignmentMode: 'Automatic',
      disableNewAllocations: false,
      disableBGPExport: false,
      nodeSelector: 'all()',
    };
    const v4 = { cidr: '10.0.0.0/16', blockSize: 26, encapsulation: 'IPIP', natOutgoing: 'Enabled' };
    const v6 = { cidr: 'fd00::/48', blockSize: 122, encapsulation: 'None', natOutgoing: 'Disabled' };
    expect(await pools([{ cidr: v4.cidr }, { cidr: v6.cidr, disableBGPExport: true }])).toEqual([
      { ...common, ...v4, name: 'default-ipv4-ippool' },
      { ...common, ...v6, name: 'default-ipv6-ippool', disableBGPExport: true },
    ]);
  });

  test('several pools of one family are named after their CIDRs', async () => {
    const named = await pools([{ cidr: '10.0.0.0/16' }, { cidr: '10.1.0.0/16', name: 'b' }, { cidr: 'fd00:a::/48' }]);
    expect(named.map(({ name }) => name)).toEqual(['10.0.0.0-16', 'b', 'fd00.000a.0000.0000.0000.0000.0000.0000-48']);
  });

  test("a pool has no overlay on a cloud's own plugin", async () => {
    expect(await pools([{ cidr: '10.0.0.0/16' }], { kubernetesProvider: 'EKS' })).toMatchObject([
      { encapsulation: 'None' },
    ]);
  });

  test('an empty list of pools is not the same as none', async () => {
    expect(await pools([])).toEqual([]);
    expect((await installation({})).calicoNetwork).toEqual({});
  });

  test("the real CRDs' defaults are rendered, and an empty provider is not", async () => {
    const objects = await render({ installation: { azure: {} }, apiServer: { logging: { apiServer: {} } } });
    expect(objects['Installation/default'].spec.azure).toEqual({ policyMode: 'Default' });
    expect(objects['Installation/default'].spec).not.toHaveProperty('kubernetesProvider');
    expect(objects['APIServer/default'].spec).toEqual({ logging: { apiServer: { logSeverity: 'Info' } } });
  });

  test('a chosen way to find the node address turns the default way off', async () => {
    const { calicoNetwork } = await installation({
      calicoNetwork: { nodeAddressAutodetectionV4: { interface: 'eth0' } },
    });
    expect(calicoNetwork.nodeAddressAutodetectionV4).toEqual({ interface: 'eth0', firstFound: false });
  });

  test('no CRD is part of the release, and the operator may delete none', async () => {
    expect(Object.keys(await render(everything)).join()).not.toContain('CustomResourceDefinition');
    const verbs = async (values) =>
      (await rules(values)).flatMap((rule) => (rule.resources.includes('customresourcedefinitions') ? rule.verbs : []));
    expect(await verbs({})).toEqual(['get', 'list', 'watch', 'create', 'update']);
    expect(await verbs({ manageCRDs: false })).toEqual(['get', 'list', 'watch']);
  });

  test('rights follow the features, and none is a wildcard', async () => {
    const plain = JSON.stringify(await rules({}));
    expect(plain).not.toMatch(/"\*"|kube-proxy|resourcequotas/);
    const calicoNetwork = { linuxDataplane: 'BPF', kubeProxyManagement: 'Enabled' };
    expect(JSON.stringify(await rules({ installation: { calicoNetwork } }))).toContain('kube-proxy');
    expect(JSON.stringify(await rules({ installation: { kubernetesProvider: 'GKE' } }))).toContain('resourcequotas');
  });

  test.each([
    [{ certs: { node: certs.node } }, 'certs.typha.caBundle is missing'],
    [{ installation: { kubernetesProvider: 'OpenShift' } }, 'does not support OpenShift'],
  ])('refuses %j', async (values, message) => {
    await expect(template(values)).rejects.toThrow(message);
  });

  test.runIf(upstream)("makes every object of Calico's own chart, with the same data", async () => {
    const [ours, theirs] = await Promise.all([render(everything), render(everything, upstream)]);
    for (const [name, { data, spec, roleRef }] of Object.entries(theirs)) {
      expect(ours[name], name).toBeDefined();
      expect([ours[name].data, ours[name].roleRef, ours[name].spec?.selector]).toEqual([data, roleRef, spec?.selector]);
    }
  });
});
