import type { Context } from '../../checks/context.ts';
import { withoutDrift } from '../../checks/drift.ts';
import { isEstablished } from '../../checks/guards/state.ts';
import { changesRelease, driftToRepair, liftedGuard, nextRevision } from '../../checks/guards/writes.ts';
import { RECORD } from '../../manifests/kinds.ts';
import { patchBetween } from '../../manifests/merge-patch.ts';
import { contentOf, idOf, refIn } from '../../manifests/objects.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import { COMPANION, isPending, labelsFor } from '../../manifests/revisions.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster, HandOver, ReleaseName, Revision, RunningRelease, Runtime, Verdict } from '../../model/index.ts';
import { recordFor } from '../../release/hand-over.ts';
import { revisionAnnotations } from '../../release/record.ts';
import { forHelm } from '../../release/values.ts';
import type { Tools } from '../prepare.ts';
import type { HeldLease } from '../release/lease.ts';
import { writeRecord } from '../release/record.ts';
import { findReleases, readRevision, rewriteRevision } from '../release/revisions.ts';
import { backOutOfDeletion } from './back-out.ts';
import { applyCrds } from './crds.ts';
import type { ExtraObjects } from './extras.ts';
import { prepareNamespace } from './namespace.ts';
import { takeOver } from './take-over.ts';

/** Only ever called under the lease, which is what shows that the run that left it pending is dead. */
async function repairPending(
  cluster: Cluster,
  running: RunningRelease | undefined,
  { progress }: Runtime,
): Promise<void> {
  if (!running || !(isPending(running.latest) || running.latest.status === 'uninstalling')) return;
  await rewriteRevision(cluster, running.latest, (stored) => {
    stored.info = { ...stored.info, status: 'failed', description: 'Interrupted, and marked as failed by cnistrap' };
  });
  running.latest.labels.status = 'failed';
  progress.done(`Marked the interrupted revision ${running.latest.number} as failed`);
}

async function latestRevision(cluster: Cluster, name: ReleaseName): Promise<Revision | undefined> {
  return (await findReleases(cluster, name.namespace)).find((each) => isSameRelease(each, name))?.latest;
}

/** A later plain Helm upgrade that reuses the release's values must not find a guard still lifted. */
async function restoreGuard(cluster: Cluster, name: ReleaseName, key: string): Promise<void> {
  const latest = await latestRevision(cluster, name);
  if (latest) await rewriteRevision(cluster, latest, (stored) => delete stored.config?.[key]);
}

async function deployRelease(
  cluster: Cluster,
  context: Context,
  record: HandOver,
  { helm, runtime }: Tools,
  lease: HeldLease,
): Promise<void> {
  const { request, state, rendered } = context;
  const { release, namespace, profile, chosen, values, fingerprint } = rendered;
  const { override } = rendered.plugin.lifecycle;
  // The chart's guard goes by what its last revision left on the objects, and another chart left nothing.
  const isNewToChart = state.facts.installed && state.running?.stored.chart.metadata.name !== chosen.chart.name;
  const allowed =
    !isEstablished(context) || isNewToChart || override?.rules.some((rule) => request.policy.allow.includes(rule));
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
    labels: {
      ...labelsFor(revision, { fingerprint, chartDigest: chosen.chart.digest, rollbackTo }),
      ...(request.companion && COMPANION),
    },
    annotations: revisionAnnotations(record),
    signal: lease.lost,
    description: `${rollbackTo ? `Rollback to ${rollbackTo}` : 'Deployed'} by cnistrap ${runtime.toolVersion}`,
  });
  if (lifted && !values.merged[lifted]) await restoreGuard(cluster, rendered, lifted);
  runtime.progress.done(`Helm deployed revision ${revision} of release ${release}`);
}

/** Every write of an install, in order. After a crash at any point, the same steps run again finish the job. */
export async function applyAll(
  cluster: Cluster,
  approved: Context & Verdict,
  tools: Tools,
  lease: HeldLease,
  extras: ExtraObjects,
): Promise<void> {
  const { request, rendered } = approved;
  const { running, live } = approved.state;
  const { runtime } = tools;
  if (!changesRelease(approved)) {
    const lifted = liftedGuard(approved);
    if (lifted) await restoreGuard(cluster, rendered, lifted);
    return applyCrds(cluster, approved, runtime);
  }

  await repairPending(cluster, running, runtime);
  await prepareNamespace(cluster, rendered, live.entries, runtime.progress);
  if (request.mode === 'adopt') await takeOver(cluster, rendered, approved.state);
  await backOutOfDeletion(cluster, approved, runtime);
  const record = { ...recordFor(approved, runtime), state: 'installing' } as const;
  const unsynced = live.entries.some(({ assumed }) => assumed) || undefined;
  if (!request.companion) await writeRecord(cluster, { ...record, unsynced });
  await applyCrds(cluster, approved, runtime);
  await extras.applyEarly();
  await lease.confirm();
  await deployRelease(cluster, approved, record, tools, lease);
  await syncObjects(cluster, approved);
  if (!request.companion && unsynced) await writeRecord(cluster, record);
  // It was taken for the network when it was installed without --companion.
  if (request.companion && isSameRelease(approved.state.inventory.record, rendered)) await cluster.delete(RECORD);
}

/**
 * Writes what Helm would not. Goes by what Helm really rendered, which can differ from the render that was checked
 * where a chart uses `lookup`.
 */
async function syncObjects(cluster: Cluster, context: Context): Promise<void> {
  const entries = context.state.live.entries.filter(
    (entry) => entry.assumed || driftToRepair(context, entry).length > 0,
  );
  const latest = entries.length > 0 ? await latestRevision(cluster, context.rendered) : undefined;
  const deployed = readObjects((latest && (await readRevision(cluster, latest)).manifest) ?? '');
  for (const entry of entries) {
    const { ref, assumed } = entry;
    const object = deployed.find((each) => idOf(refIn(context.rendered.namespace, each)) === idOf(ref));
    if (object && assumed) await cluster.patch(ref, patchBetween(assumed, contentOf(object)));
    const live = await cluster.get(ref);
    const patch = object && live ? patchBetween(live, withoutDrift(live, driftToRepair(context, entry), object)) : {};
    if (Object.keys(patch).length > 0) await cluster.patch(ref, patch);
  }
}
