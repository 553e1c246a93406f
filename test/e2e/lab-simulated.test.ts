import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { type Lab, startLab } from '../lab/index.ts';
import { idlePod } from '../lab/pods.ts';
import { eventually } from '../support/index.ts';

describe('a lab with simulated nodes', () => {
  const role = 'node-role.kubernetes.io/control-plane';
  let lab: Lab;
  const phaseOf = async (name) => (await lab.get('pod', name, '-n', 'kube-system')).status.phase;
  const kubectlAs = (KUBECONFIG, ...args) => lab.run('kubectl', args, { env: { KUBECONFIG } });

  beforeAll(async () => {
    lab = await startLab({
      simulated: true,
      nodes: [{ labels: { [role]: '' }, taints: [{ key: role, effect: 'NoSchedule' }] }],
      kubeadmConfig: {
        podSubnet: '192.168.0.0/16',
        serviceSubnet: '10.43.0.0/16',
        controlPlaneEndpoint: 'cp.test:443',
      },
      podSecurity: 'baseline',
    });
  });
  afterAll(() => lab?.stop());

  it('registers NotReady nodes with their labels, taints and pod CIDR', async () => {
    const { metadata, spec } = await lab.get('node', 'n1');
    expect(metadata.labels).toHaveProperty([role], '');
    expect(spec.taints.map(({ key }) => key)).toEqual(expect.arrayContaining([role, 'node.kubernetes.io/not-ready']));
    expect(spec.podCIDR).toBe('192.168.0.0/24');
    expect(await lab.readyNodes()).toEqual([]);
  });

  it('publishes what kubeadm would', async () => {
    const { data } = await lab.get('configmap', 'kubeadm-config', '-n', 'kube-system');
    expect(parse(data.ClusterConfiguration).networking).toMatchObject({ podSubnet: '192.168.0.0/16' });
    const info = await lab.get('configmap', 'cluster-info', '-n', 'kube-public');
    expect(parse(info.data.kubeconfig).clusters[0].cluster.server).toBe('https://cp.test:443');
    expect((await lab.get('service', 'kubernetes')).spec.clusterIP).toBe('10.43.0.1');
  });

  it('enforces the default Pod Security level', async () => {
    await expect(lab.startPod('host', 'n1', { spec: { hostNetwork: true } })).rejects.toThrow(/violates PodSecurity/);
  });

  it('enforces RBAC for tokens and certificates', async () => {
    expect((await kubectlAs(lab.noRightsKubeconfig(), 'get', 'nodes')).stderr).toMatch(/"nobody" cannot list/);
    const stranger = await lab.certificateKubeconfig('stranger', []);
    expect((await kubectlAs(stranger, 'get', 'nodes')).stderr).toMatch(/"stranger" cannot list/);
    expect((await kubectlAs(await lab.certificateKubeconfig(), 'get', 'nodes')).stdout).toContain('n1');
  });

  it('keeps its objects through a restart of the API server', async () => {
    await lab.restartApiServer(() => expect(lab.api.request('GET', '/readyz')).rejects.toThrow());
    expect((await lab.get('nodes')).items).toHaveLength(1);
  });

  it('starts a host-networked pod at once, and any other when its node is Ready', async () => {
    const namespace = 'kube-system';
    await lab.apply(idlePod('plain', 'n1', { namespace }));
    await lab.startPod('host', 'n1', { namespace, spec: { hostNetwork: true } });
    expect(await phaseOf('plain')).toBe('Pending');
    await expect(lab.kubectl('logs', 'host', '-n', namespace)).rejects.toThrow(/nodes-are-simulated/);

    await lab.setNodeReady('n1');
    await eventually(async () => expect(await phaseOf('plain')).toBe('Running'));

    await lab.resetNetwork();
    expect(await lab.kubectl('get', 'pods', '-A', '-o', 'name')).toBe('pod/host');
    expect(await lab.readyNodes()).toEqual([]);
  });
});
