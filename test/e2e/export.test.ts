import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Lab, startLab } from '../lab/index.ts';
import { cnistrap } from '../support/cnistrap.ts';
import { eventually, labnetChart, labnetProfile, labnetReady, needsFullRun, needsRealNodes } from '../support/index.ts';
import { Cluster } from '../support/stand-in-operator/cluster.ts';
import { installCrds } from '../support/stand-in-operator/crds.ts';

describe.runIf(needsRealNodes())('export manifests', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ kubeadmConfig: true, podSecurity: 'baseline' });
  });
  afterAll(() => lab?.stop());

  /** As Talos and k3s do: again, until the CRDs are served. */
  async function exportAndApply(args) {
    const snapshot = await cnistrap(['snapshot'], { env: lab.env() });
    const env = { ...lab.env(), KUBECONFIG: '/dev/null' };
    const result = await cnistrap(['export', 'manifests', '--cluster=-', ...args], { env, input: snapshot.stdout });
    expect(result.exitCode, result.stderr).toBe(0);
    await eventually(() => lab.run('kubectl', ['apply', '-f', '-'], { input: result.stdout, reject: true }));
  }

  test('bootstraps a cluster that has no kube-proxy and enforces Pod Security', async () => {
    await exportAndApply(['--chart', labnetChart, '--profile', labnetProfile]);
    await labnetReady(lab);
    const [from, to] = await Promise.all(lab.nodes.map((node) => lab.startPod(`on-${node}`, node)));
    await eventually(() => lab.ping(from, to));
  });
});

test.runIf(needsFullRun())("the API server takes the bundled chart's export", async () => {
  const lab = await startLab({ simulated: true, nodes: 0 });
  try {
    const { stdout } = await cnistrap(['export', 'manifests', '--profile=calico-k3s'], { env: lab.env() });
    const apply = (reject) => lab.run('kubectl', ['apply', '--server-side', '-f', '-'], { input: stdout, reject });
    expect((await apply(false)).stderr).toContain('no matches for kind "Installation"');
    const operator = await lab.get('deployment', 'tigera-operator', '--namespace=tigera-operator');
    expect(operator.spec.template.spec.containers[0].args).toContain('-manage-crds=true');
    // No pod runs here, so the stand-in makes the CRDs that this flag asks for.
    await installCrds(new Cluster(lab.api), {});
    await eventually(() => apply(true));
    const installation = await lab.get('installation', 'default');
    expect(installation.spec.calicoNetwork.ipPools[0].cidr).toBe('10.42.0.0/16');
    expect((await lab.get('jobs', '--all-namespaces')).items).toEqual([]);
  } finally {
    await lab.stop();
  }
});
