import type { Context } from '../../checks/context.ts';
import { contentOf, isEstablished } from '../../checks/guards/state.ts';
import { changesRelease, nextRevision } from '../../checks/guards/writes.ts';
import { patchBetween } from '../../manifests/merge-patch.ts';
import { findObject } from '../../manifests/objects.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import { isPending, labelsFor } from '../../manifests/revisions.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster, HandOver, ReleaseName, Revision, RunningRelease, Runtime, Verdict } from '../../model/index.ts';
import { recordFor } from '../../release/hand-over.ts';
import { revisionAnnotations } from '../../release/record.ts';
import { forHelm } from '../../release/values.ts';
import type { Tools } from '../prepare.ts';
import type { HeldLease } from '../release/lease.ts';
import { writeRecord } from '../release/record.ts';
import { findReleases, readRevision, rewriteRevision } from '../release/revisions.ts';
import { applyCrds } from './crds.ts';
import { prepareNamespace } from './namespace.ts';
import { takeOver } from './take-over.ts';

/** Only ever called under the lease, which is what shows that the run that left it pending is dead. */
async function repairPending(
  cluster: Cluster,
  running: RunningRelease | undefined,
  { progress }: Runtime,
): Promise<void> {
  if (!running || !isPending(running.latest)) return;
  await rewriteRevision(cluster, running.latest, (stored) => {
    stored.info = { ...stored.info, status: 'failed', description: 'Interrupted, and marked as failed by cnistrap' };
  });
  running.latest.labels.status = 'failed';
  progress.done(`Marked the interrupted revision ${running.latest.number} as failed`);
}

async function latestRevision(cluster: Cluster, name: ReleaseName): Promise<Revision | undefined> {
  return (await findReleases(cluster, name.namespace)).find((each) => isSameRelease(each, name))?.latest;
}

async function deployRelease(
  cluster: Cluster,
  context: Context,
  record: HandOver,
  { helm, runtime }: Tools,
): Promise<void> {
  const { request, state, rendered } = context;
  const { release, namespace, profile, chosen, values, fingerprint } = rendered;
  const { override } = rendered.plugin.lifecycle;
  const allowed = !isEstablished(context) || override?.rules.some((rule) => request.policy.allow.includes(rule));
  const lifted = allowed && chosen.identity.origin === 'bundled' ? override?.key : undefined;
  const [revision, rollbackTo] = [nextRevision(context), state.rollback?.revision.number];

  runtime.progress.waiting(`for Helm to deploy release ${release}`);
  await helm.deploy({
    release,
    namespace,
    chart: chosen.chart,
    values: forHelm(lifted ? { ...values.merged, [lifted]: true } : values.merged, values.flags),
    renderJob: {
      targets: [...profile.targets, ...rendered.namedTargets],
      extraTaints: rendered.extraTaints,
      noKubeProxy: state.facts.kubeProxy === false,
      userRenderer: request.userRenderer,
    },
    labels: labelsFor(revision, { fingerprint, chartDigest: chosen.chart.digest, rollbackTo }),
    annotations: revisionAnnotations(record),
    description: `${rollbackTo ? `Rollback to ${rollbackTo}` : 'Deployed'} by cnistrap ${runtime.toolVersion}`,
  });
  // A later plain Helm upgrade that reuses the release's values must not find a guard still lifted.
  const latest = lifted && (await latestRevision(cluster, rendered));
  if (latest) await rewriteRevision(cluster, latest, (stored) => delete stored.config?.[lifted]);
  runtime.progress.done(`Helm deployed revision ${revision} of release ${release}`);
}

/** Goes by what Helm really rendered, which can differ from the render that was checked where a chart uses `lookup`. */
async function syncResources(cluster: Cluster, { state, rendered }: Context): Promise<void> {
  const latest = await latestRevision(cluster, rendered);
  const deployed = readObjects((latest && (await readRevision(cluster, latest)).manifest) ?? '');
  for (const { ref, assumed } of state.live.entries) {
    const object = assumed && findObject(deployed, ref.kind, ref.name);
    if (object) await cluster.patch(ref, patchBetween(assumed, contentOf(object)));
  }
}

/** Every write of an install, in order. After a crash at any point, the same steps run again finish the job. */
export async function applyAll(
  cluster: Cluster,
  approved: Context & Verdict,
  tools: Tools,
  lease: HeldLease,
): Promise<void> {
  const { request, rendered } = approved;
  const { running, live } = approved.state;
  const { runtime } = tools;
  if (!changesRelease(approved)) return applyCrds(cluster, approved, runtime);

  await repairPending(cluster, running, runtime);
  await prepareNamespace(cluster, rendered, live.entries, runtime.progress);
  if (request.mode === 'adopt') await takeOver(cluster, rendered, live.entries, running);
  const record = { ...recordFor(approved, runtime), state: 'installing' } as const;
  const unsynced = live.entries.some(({ assumed }) => assumed) || undefined;
  await writeRecord(cluster, { ...record, unsynced });
  await applyCrds(cluster, approved, runtime);
  await lease.confirm();
  await deployRelease(cluster, approved, record, tools);
  if (!unsynced) return;
  await syncResources(cluster, approved);
  await writeRecord(cluster, record);
}
