import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Lab, type RunningPod, startLab } from '../lab/index.ts';
import { cnistrapPath, postRendererPath } from '../support/cnistrap.ts';
import {
  eventually,
  helmMajors,
  labnetChart,
  labnetProfile,
  labnetReady,
  needsFullRun,
  needsRealNodes,
  removeLabnet,
} from '../support/index.ts';

describe.runIf(needsRealNodes() && needsFullRun())('labnet under Helm alone', () => {
  let lab: Lab;
  let left: RunningPod;
  let right: RunningPod;

  function helm(major, verb, ...args) {
    const { host, port } = lab.apiAddress;
    const values = ['--set', `apiServer.host=${host},apiServer.port=${port}`];
    const options = { helm: major, reject: true, env: { CNISTRAP_PROFILE: labnetProfile } };
    return lab.run('helm', [verb, 'labnet', labnetChart, '--namespace=labnet', ...values, ...args], options);
  }
  const patched = (major) => ['--post-renderer', major === 3 ? postRendererPath : 'cnistrap'];
  const agent = () => lab.get('daemonset', 'labnet-agent', '--namespace=labnet');

  beforeAll(async () => {
    lab = await startLab();
    await lab.kubectl('create', 'namespace', 'labnet');
    await lab.run(cnistrapPath, ['helm-plugin', 'install'], { helm: 4, reject: true });
  });
  afterAll(() => lab?.stop());

  describe.each(helmMajors)('Helm %i', (major) => {
    it('is stuck without the post-renderer', async () => {
      await removeLabnet(lab);
      await helm(major, 'install');
      await eventually(async () => {
        const [operator] = (await lab.get('pods', '--namespace=labnet')).items;
        expect(operator.status.conditions[0]).toMatchObject({ type: 'PodScheduled', reason: 'Unschedulable' });
        expect(operator.status.conditions[0].message).toContain('untolerated taint');
      });
      await expect(agent()).rejects.toThrow(/not found/);
      expect(await lab.readyNodes()).toEqual([]);
    });

    it('carries traffic between nodes with it', async () => {
      await removeLabnet(lab);
      await helm(major, 'install', ...patched(major));
      await labnetReady(lab);
      [left, right] = await Promise.all([lab.startPod('left', 'n1'), lab.startPod('right', 'n2')]);
      expect(await lab.ping(left, right)).toBe(true);
    });
  });

  it('loses no packet while an upgrade restarts the agent and the operator restores a deleted one', async () => {
    const { sent, received } = await lab.pingDuring(left, right, async () => {
      await helm(4, 'upgrade', ...patched(4), '--set', 'podLabels.revision=2');
      await labnetReady(lab);
      const before = await agent();
      expect(before.spec.template.metadata.labels.revision).toBe('2');

      await lab.kubectl('delete', 'daemonset', 'labnet-agent', '--namespace=labnet');
      const after = await eventually(async () => {
        const restored = await agent();
        return restored.status.numberAvailable === 2 && restored;
      });
      expect(after.metadata.uid).not.toBe(before.metadata.uid);
    });
    expect(sent).toBeGreaterThan(0);
    expect(received).toBe(sent);
  });

  it('leaves a removed route alone until the list of nodes changes', async () => {
    await lab.onNode('n1', 'ip', ['route', 'delete', (await lab.get('node', 'n2')).spec.podCIDR]);
    await lab.kubectl('label', 'node', 'n2', 'unrelated=change');
    expect(await lab.ping(left, right)).toBe(false);

    const third = await lab.startPod('third', await lab.addNode());
    await eventually(() => lab.ping(left, third));
    expect(await lab.ping(left, right)).toBe(true);
  });
});
