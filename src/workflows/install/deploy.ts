import { patchBetween } from '../../manifests/merge-patch.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { ReleaseName } from '../../model/helm.ts';
import { isSameRelease } from '../../model/helm.ts';
import { findObject } from '../../model/objects.ts';
import { isPending, type Revision } from '../../model/release.ts';
import { contentOf } from '../prepare/live.ts';
import type { Request, Tools } from '../prepare/request.ts';
import { forHelm } from '../prepare/values.ts';
import type { Approved } from '../prepare.ts';
import { labelsFor } from '../release/revision-labels.ts';
import { findReleases, readRevision, rewriteRevision } from '../release/revisions.ts';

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
