// Puts back what a change wrote. Nothing here needs the pod network, a chart or a repository.

import { sparingHands } from '../../change/drift.ts';
import { mapValues } from '../../common/collections.ts';
import { patchBetween, patched } from '../../manifests/merge-patch.ts';
import { contentOf, idOf, isCustomResource, refIn } from '../../manifests/objects.ts';
import { isPending, labelsFor, noteOn } from '../../manifests/revisions.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster, Fence, KubeObject, Plugin, Revision, StoredRelease, UndoPoint } from '../../model/index.ts';
import { recipeIn, revisionAnnotations } from '../../release/record.ts';
import { readState } from '../prepare/read.ts';
import { findReleases, latestRevision, readRevision, rewriteRevision } from '../release/revisions.ts';
import type { Run } from '../run.ts';
import { repair } from '../wait.ts';

type Means = Pick<Run, 'cluster' | 'runtime' | 'helm' | 'lease'>;

/** With what the operator wrote on their behalf, and without touching what a person has set since. */
async function restoreKept(point: UndoPoint, fence: Fence | undefined, cluster: Cluster): Promise<void> {
  for (const { ref, content } of point.objects) {
    const live = await cluster.get(ref);
    if (!live) continue;
    if (!content) {
      await cluster.delete(ref);
      continue;
    }
    const patch = sparingHands(live, patchBetween(contentOf(live), content));
    if (Object.keys(patch).length === 0) continue;
    const permit = fence?.permit(live, patched(live, patch));
    await cluster.patch(ref, { ...patch, ...(permit && { metadata: { annotations: permit } }) });
    if (permit) await cluster.patch(ref, { metadata: { annotations: mapValues(permit, () => null) } });
  }
}

export async function restoreObjects(point: UndoPoint, plugin: Plugin, { cluster, runtime }: Means): Promise<void> {
  const { fence, derived, firstOfUndo } = plugin.staging ?? {};
  const derive = async (mayDelete: (object: KubeObject) => boolean): Promise<void> => {
    for (const each of derived?.(await readState(cluster, plugin), mayDelete) ?? [])
      await repair(cluster, each, runtime.progress);
  };
  for (const { ref, content } of point.objects) {
    const live = firstOfUndo && content && (await cluster.get(ref));
    const patch = live && sparingHands(live, firstOfUndo(live, { ...live, ...content }) ?? {});
    if (!patch || Object.keys(patch).length === 0) continue;
    await cluster.patch(ref, patch);
    await derive(() => false);
  }
  await restoreKept(point, fence, cluster);
  await derive(({ metadata }) => !point.derived.includes(metadata.uid ?? ''));
}

/**
 * Helm sends a custom resource the difference between two manifests, which would take out again what the operator had
 * chosen and has just been put back. So it is shown no difference there.
 */
function withRestored(manifest: string, target: StoredRelease, point: UndoPoint): string {
  const kept = new Set(point.objects.map(({ ref }) => idOf(ref)));
  const earlier = new Map(readObjects(target.manifest ?? '').map((each) => [idOf(refIn(point.namespace, each)), each]));
  return readObjects(manifest)
    .map((object) => {
      const id = idOf(refIn(point.namespace, object));
      const restored = isCustomResource(object) && kept.has(id) && earlier.get(id);
      return `---\n${JSON.stringify(restored ? { ...restored, metadata: object.metadata } : object)}\n`;
    })
    .join('');
}

async function helmRollBack(
  point: UndoPoint,
  target: Revision,
  base: Revision,
  { cluster, helm, lease }: Means,
): Promise<void> {
  const [stored, { manifest = '', info }] = await Promise.all([
    readRevision(cluster, target),
    readRevision(cluster, base),
  ]);
  await rewriteRevision(cluster, base, (each) => {
    each.manifest = withRestored(manifest, stored, point);
    if (isPending(base))
      each.info = { ...info, status: 'failed', description: 'Interrupted, and marked as failed by cnistrap' };
  });
  await lease.during((signal) => helm.rollBack(point, target.number, signal));
  await rewriteRevision(cluster, base, (each) => {
    each.manifest = manifest;
  });
}

/** Has Helm deploy the earlier revision again, unless the change never got as far as Helm. */
export async function restoreRelease(point: UndoPoint, means: Means): Promise<void> {
  const { cluster, runtime } = means;
  const { revisions = [] } =
    (await findReleases(cluster, point.namespace)).find(({ release }) => release === point.release) ?? {};
  const target = revisions.find(({ number }) => number === point.revision);
  const base = revisions.findLast(({ number }) => number <= (point.undoneRevision ?? 0));
  if (!target || !base || target === base) return;
  const later = revisions.filter(({ number }) => number > base.number);
  if (later.at(-1)?.status !== 'deployed') {
    // Helm compares with its newest record, which must not be an earlier try at this.
    for (const { secret } of later) await cluster.delete(secret);
    await helmRollBack(point, target, base, means);
  }
  const latest = (await latestRevision(cluster, point)) as Revision;
  const note = noteOn(target);
  await rewriteRevision(
    cluster,
    latest,
    (stored) => {
      const recipe = note && recipeIn(stored);
      if (recipe)
        Object.assign(
          stored.chart.metadata.annotations ?? {},
          revisionAnnotations({ ...recipe, revision: latest.number }),
        );
      stored.info.description = `Rollback to ${target.number} by cnistrap ${runtime.toolVersion}`;
    },
    note && labelsFor(latest.number, { ...note, rollbackTo: target.number }),
  );
  runtime.progress.done(`Helm deployed revision ${target.number} again, as revision ${latest.number}`);
}
