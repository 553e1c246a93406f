import { contentOf } from '../../checks/guards/state.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { groupOf, idOf, isCustomResource, refIn } from '../../manifests/objects.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { KubeObject, ObjectRef } from '../../model/objects.ts';
import type { Values } from '../../model/values.ts';
import { inBatches } from '../api.ts';
import { readRevision } from '../release/revisions.ts';
import type { RunningRelease } from '../release/running.ts';

/** One object of the release: as Helm last applied it, as it is now, and as it is to be. */
export interface ReleaseObject {
  id: string;
  ref: ObjectRef;
  applied?: KubeObject;
  live?: KubeObject;
  wanted?: KubeObject;
  /**
   * For a custom resource whose state Helm's record does not show (it is being adopted, or a failed revision may have
   * changed it): what it is taken to hold. Helm would not send the difference, so cnistrap does.
   */
  assumed?: Values;
}

/** Pairs the running release's objects with the new render's, and reads each from the cluster. */
export async function readEntries(
  cluster: Cluster,
  namespace: string,
  wanted: readonly KubeObject[],
  running: RunningRelease | undefined,
): Promise<ReleaseObject[]> {
  const keyOf = (object: KubeObject): string => `${groupOf(object)} ${idOf(refIn(namespace, object))}`;
  const indexed = (objects: readonly KubeObject[]): Map<string, KubeObject> =>
    new Map(objects.map((each) => [keyOf(each), each]));
  const [before, after] = [indexed(running?.objects ?? []), indexed(wanted)];
  // A revision that failed may have been applied in part, but Helm compares with the last that succeeded.
  const unfinished =
    running && running.latest !== running.current ? await readRevision(cluster, running.latest) : undefined;
  const tried = indexed(readObjects(unfinished?.manifest ?? ''));

  return inBatches([...new Map([...before, ...after])], async ([key, object]) => {
    const ref = refIn(namespace, object);
    const live = await cluster.get(ref);
    const entry = { id: idOf(live ?? object), ref, applied: before.get(key), live, wanted: after.get(key) };
    const unknown = !entry.applied || tried.has(key) || running?.record?.unsynced;
    return live && entry.wanted && isCustomResource(ref) && unknown
      ? { ...entry, assumed: contentOf(tried.get(key)) }
      : entry;
  });
}

/** The cluster's own copies of these CRDs, without their schemas. */
export async function readLiveCrds(cluster: Cluster, crds: readonly KubeObject[]): Promise<KubeObject[]> {
  const live = await inBatches(crds, (crd) => cluster.get({ ...Kinds.crd, name: crd.metadata.name }));
  return live.flatMap((crd) => (crd ? { ...crd, spec: undefined } : []));
}
