import type { ClusterState, Context, RenderedRelease } from '../../checks/context.ts';
import { CONTROLLER_KINDS } from '../../checks/guards/controllers.ts';
import { contentOf } from '../../checks/guards/state.ts';
import { neededAccess } from '../../checks/guards/writes.ts';
import { absentIfForbidden, RIGHTS_HINT } from '../../common/errors.ts';
import { someOf } from '../../common/text.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { defines, groupOf, idOf, isCrd, isCustomResource, isHook, refIn } from '../../manifests/objects.ts';
import { readObjects } from '../../manifests/stream.ts';
import type {
  Access,
  Cluster,
  KubeObject,
  LiveObjects,
  Problem,
  ReleaseObject,
  RunningRelease,
  Runtime,
} from '../../model/index.ts';
import { inBatches } from '../api.ts';
import { readRevision } from '../release/revisions.ts';
import { readState } from './survey.ts';

/** Pairs the running release's objects with the new render's, and reads each from the cluster. */
async function readEntries(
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

export async function readControllers(cluster: Cluster): Promise<KubeObject[]> {
  const lists = await Promise.all(CONTROLLER_KINDS.map((type) => cluster.list(type).catch(absentIfForbidden)));
  return lists.flatMap((list) => list ?? []);
}

/** All that the guards hold a rendered release against. */
export async function readLiveObjects(
  cluster: Cluster,
  { running }: ClusterState,
  rendered: RenderedRelease,
  { clock }: Runtime,
): Promise<LiveObjects> {
  const wanted = rendered.objects.filter((object) => !isHook(object));
  const [entries, pluginState, crds, controllers] = await Promise.all([
    readEntries(cluster, rendered.namespace, wanted, running),
    readState(cluster, rendered.plugin),
    inBatches(rendered.crds, (crd) => cluster.get({ ...Kinds.crd, name: crd.metadata.name })),
    readControllers(cluster),
  ]);
  const coming = [...rendered.crds, ...wanted.filter(isCrd)];
  const foreign = wanted.filter((object) => isCustomResource(object) && !coming.some((crd) => defines(crd, object)));
  const unserved = await inBatches(foreign, async (object) => ((await cluster.resource(object)) ? [] : object.kind));
  const withoutSchemas = crds.flatMap((crd) => (crd ? { ...crd, spec: undefined } : []));
  return {
    entries,
    pluginState,
    crds: withoutSchemas,
    controllers,
    unservedKinds: [...new Set(unserved.flat())],
    readAt: clock.now(),
  };
}

/** The RBAC permissions that the run needs and the user lacks, all at once and before the first write. */
export async function missingRights(cluster: Cluster, context: Context): Promise<Problem[]> {
  if (await cluster.can({ verb: '*', group: '*', resource: '*' })) return [];
  const accesses = new Map<string, Access>();
  for (const [type, verbs] of neededAccess(context)) {
    const { plural: resource, namespaced } = (await cluster.resource(type)) ?? {};
    const [group, namespace] = [groupOf(type), namespaced ? type.namespace : undefined];
    for (const verb of resource ? verbs : []) {
      accesses.set(`${verb} ${resource}${group && `.${group}`}${namespace ? ` in ${namespace}` : ''}`, {
        verb,
        group,
        resource: resource ?? '',
        namespace,
      });
    }
  }
  const missing = (
    await inBatches([...accesses], async ([name, access]) => ((await cluster.can(access)) ? [] : name))
  ).flat();
  const message = `Missing rights: this user may not ${someOf(missing, 12)}.`;
  return missing.length > 0 ? [{ rule: 'missing-rights', message, hint: RIGHTS_HINT }] : [];
}
