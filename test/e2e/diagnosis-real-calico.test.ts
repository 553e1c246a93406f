// What plan foresees, and what doctor and verify say, against the real operator and real Calico.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { busyboxImage, type Lab, startLab } from '../lab/index.ts';
import { cnistrapJson } from '../support/cnistrap.ts';
import { eventually, needsFullRun, needsImages } from '../support/index.ts';

const components = ['node', 'cni', 'typha', 'kube-controllers', 'pod2daemon-flexvol'];
const images = ['operator-v1.42.3', ...components.map((name) => `calico-${name}-v3.32.1`)];
const settings = [
  'whisker.enabled=false,goldmane.enabled=false,apiServer.enabled=false',
  'defaultFelixConfiguration.enabled=true,defaultFelixConfiguration.usageReportingEnabled=false',
].flatMap((each) => ['--set', each]);

describe.runIf(needsImages(...images) && needsFullRun())('on real Calico', () => {
  let lab: Lab;
  let plan;
  const run = async (...args) => (await cnistrapJson(args, { env: lab.env() })).report;
  const configure = (spec) => lab.api.request('PATCH', '/apis/operator.tigera.io/v1/installations/default', { spec });
  const firstCause = (finding) =>
    eventually(async () => expect((await run('doctor')).findings[0]).toMatchObject(finding), { interval: 3000 });

  beforeAll(async () => {
    lab = await startLab({ images, kubeProxy: true, kubeadmConfig: true });
    plan = await run('plan', ...settings);
    expect(await run('install', ...settings, '--timeout=5m')).toMatchObject({ outcome: 'ready' });
  });
  afterAll(() => lab?.stop());

  it('plan has foreseen the workloads, their images and which are on the host network', async () => {
    const { items } = await lab.get('daemonsets,deployments', '--namespace=calico-system');
    const real = items.map(({ kind, metadata, spec }) => ({
      id: `${kind}/calico-system/${metadata.name}`,
      pod: spec.template.spec,
    }));
    const pulled = real
      .flatMap(({ pod }) => [...(pod.initContainers ?? []), ...pod.containers])
      .map(({ image }) => image);
    const foreseen = (list, field) => new Set(list.filter(({ byOperator }) => byOperator).map((each) => each[field]));
    expect(foreseen(plan.audit.images, 'image')).toEqual(new Set(pulled));
    expect(foreseen(plan.audit.hostAccess, 'object')).toEqual(
      new Set(real.filter(({ pod }) => pod.hostNetwork).map(({ id }) => id)),
    );
    expect(plan.graph.steps.map(({ id }) => id)).toEqual(expect.arrayContaining(real.map(({ id }) => id)));
  });

  it('plan has nothing to change', async () => {
    expect(await run('plan', ...settings)).toMatchObject({ ok: true, action: 'none', findings: [] });
  });

  it('doctor and verify find nothing wrong', async () => {
    expect((await run('doctor')).findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
    expect(await run('verify', '--image', busyboxImage)).toMatchObject({ ok: true, findings: [] });
  });

  it('doctor names a setting that the operator rejects', async () => {
    // A change that lands in the middle of a reconcile is rendered before it is rejected, so this one must break no pod.
    await configure({ nodeUpdateStrategy: { type: 'OnDelete' } });
    await firstCause({ rule: 'operator-degraded', evidence: [expect.stringMatching(/nodeUpdateStrategy/i)] });
  });

  it('doctor names an image that is not there', async () => {
    await configure({ nodeUpdateStrategy: { type: 'RollingUpdate' }, imagePrefix: 'absent-' });
    await firstCause({ rule: 'image-pull', message: expect.stringContaining('absent-') });
  });
});
