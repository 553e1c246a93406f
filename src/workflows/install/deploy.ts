import { contentOf } from '../../checks/guards/state.ts';
import { patchBetween } from '../../manifests/merge-patch.ts';
import { findObject } from '../../manifests/objects.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import { isPending, labelsFor } from '../../manifests/revisions.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { ReleaseName } from '../../model/helm.ts';
import type { Revision } from '../../model/release.ts';
import { recordFor } from '../../release/hand-over.ts';
import { forHelm } from '../../release/values.ts';
import type { Request, Tools } from '../prepare/request.ts';
import type { Approved } from '../prepare.ts';
import type { HeldLease } from '../release/lease.ts';
import { writeRecord } from '../release/record.ts';
import { findReleases, readRevision, rewriteRevision } from '../release/revisions.ts';
import { applyCrds } from './crds.ts';
import { prepareNamespace } from './namespace.ts';
import { takeOver } from './take-over.ts';

/** Only ever called under the lease, which is what shows that the run that left it pending is dead. */
export async function repairPending(
  cluster: Cluster,
  { survey: { running } }: Approved,
  { runtime }: Tools,
): Promise<void> {
  if (!running || !isPending(running.latest)) return;
  await rewriteRevision(cluster, running.latest, (stored) => {
    stored.info = { ...stored.info, status: 'failed', description: 'Interrupted, and marked as failed by cnistrap' };
  });
  running.latest.labels.status = 'failed';
  runtime.progress.done(`Marked the interrupted revision ${running.latest.number} as failed`);
}

async function latestRevision(cluster: Cluster, name: ReleaseName): Promise<Revision | undefined> {
  return (await findReleases(cluster, name.namespace)).find((each) => isSameRelease(each, name))?.latest;
}

/** A later plain Helm upgrade that reuses the release's values must not find a guard still lifted. */
async function forgetValue(cluster: Cluster, name: ReleaseName, key: string): Promise<void> {
  const latest = await latestRevision(cluster, name);
  if (latest) await rewriteRevision(cluster, latest, (stored) => delete stored.config?.[key]);
}

/** The number of the revision that Helm will make. */
export function nextRevision({ survey, intent }: Approved): number {
  const history = survey.running ?? survey.inventory.releases.find((each) => isSameRelease(each, intent));
  return (history?.latest.number ?? 0) + 1;
}

export async function deployRelease(
  cluster: Cluster,
  approved: Approved,
  request: Request,
  { helm, runtime }: Tools,
): Promise<void> {
  const { intent, survey, deployment } = approved;
  const { chosen, values, patched, namedTargets, fingerprint } = deployment;
  const { release, namespace, profile } = intent;

  const { override } = patched.plugin.lifecycle;
  const allowed = !approved.comparison.established || override?.rules.some((rule) => request.allow.includes(rule));
  const lifted = allowed && chosen.identity.origin === 'bundled';
  const revision = nextRevision(approved);
  const rollbackTo = survey.rollback?.revision.number;
  runtime.progress.waiting(`for Helm to deploy release ${release}`);
  await helm.deploy({
    release,
    namespace,
    chart: chosen.chart,
    values: forHelm(lifted && override ? { ...values.merged, [override.key]: true } : values.merged, values.flags),
    renderJob: {
      targets: [...profile.targets, ...namedTargets],
      extraTaints: patched.extraTaints,
      noKubeProxy: approved.facts.kubeProxy === false,
      userRenderer: request.userRenderer,
    },
    labels: labelsFor(revision, { fingerprint, chartDigest: chosen.chart.digest, rollbackTo }),
    description: `${rollbackTo ? `Rollback to ${rollbackTo}` : 'Deployed'} by cnistrap ${runtime.toolVersion}`,
  });
  if (lifted && override) await forgetValue(cluster, intent, override.key);
  runtime.progress.done(`Helm deployed revision ${revision} of release ${release}`);
}

/** Goes by what Helm really rendered, which can differ from the render that was checked where a chart uses `lookup`. */
export async function syncResources(cluster: Cluster, { intent, comparison }: Approved): Promise<void> {
  const latest = await latestRevision(cluster, intent);
  const deployed = readObjects((latest && (await readRevision(cluster, latest)).manifest) ?? '');
  for (const { ref, assumed } of comparison.entries) {
    const object = assumed && findObject(deployed, ref.kind, ref.name);
    if (object) await cluster.patch(ref, patchBetween(assumed, contentOf(object)));
  }
}

export function hasWrites({ comparison }: Approved): boolean {
  return comparison.changesRelease || comparison.crds.length > 0;
}

/** Every write of an install, in order. After a crash at any point, the same steps run again finish the job. */
export async function applyAll(
  cluster: Cluster,
  approved: Approved,
  request: Request,
  tools: Tools,
  lease: HeldLease,
): Promise<void> {
  const { intent, survey, comparison } = approved;
  const { runtime } = tools;
  if (!comparison.changesRelease) return applyCrds(cluster, intent, comparison, runtime);

  await repairPending(cluster, approved, tools);
  await prepareNamespace(cluster, intent, comparison.entries, runtime.progress);
  if (request.mode === 'adopt') await takeOver(cluster, intent, comparison.entries, survey.running);
  const record = { ...recordFor(approved, request, runtime), state: 'installing' } as const;
  const unsynced = comparison.entries.some(({ assumed }) => assumed) || undefined;
  await writeRecord(cluster, { ...record, unsynced });
  await applyCrds(cluster, intent, comparison, runtime);
  await lease.confirm();
  await deployRelease(cluster, approved, request, tools);
  if (!unsynced) return;
  await syncResources(cluster, approved);
  await writeRecord(cluster, record);
}
