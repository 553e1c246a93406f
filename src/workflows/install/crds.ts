import type { Context } from '../../checks/context.ts';
import { crdsToWrite } from '../../checks/guards/writes.ts';
import { mappingsAt, textAt } from '../../common/data.ts';
import { unlessItExists } from '../../common/errors.ts';
import { count } from '../../common/text.ts';
import { defines, isCrd, isPlaceholder } from '../../manifests/objects.ts';
import { withOwnership } from '../../manifests/ownership.ts';
import type { Cluster, KubeObject, ResourceType, Runtime } from '../../model/index.ts';
import { pollUntil } from '../api.ts';

function servedTypes(crd: KubeObject): ResourceType[] {
  const [group, kind = ''] = [textAt(crd, 'spec', 'group'), textAt(crd, 'spec', 'names', 'kind')];
  return mappingsAt(crd, 'spec', 'versions').flatMap(({ name, served }) =>
    served ? { apiVersion: `${group}/${name}`, kind } : [],
  );
}

async function write(cluster: Cluster, crd: KubeObject): Promise<void> {
  const { resourceVersion: _guard, creationTimestamp: _unset, ...metadata } = crd.metadata;
  const clean = { ...crd, metadata, status: undefined };
  if (!isPlaceholder(crd)) return cluster.apply(clean);
  // A placeholder is only ever created, so that it cannot replace a real CRD that has appeared meanwhile.
  await cluster.create(clean).catch(unlessItExists);
}

/** A kind appears in discovery, which Helm goes by, once its CRD is established. */
async function establish(cluster: Cluster, crds: readonly KubeObject[], runtime: Runtime): Promise<void> {
  await Promise.all(crds.map((crd) => write(cluster, crd)));
  await pollUntil(runtime, async () => {
    for (const type of crds.flatMap(servedTypes)) {
      if (!(await cluster.resource(type))) return `for the cluster to serve ${type.kind} in ${type.apiVersion}`;
    }
    return undefined;
  });
}

/** Server-side, because large CRDs do not fit in the annotation that a client-side apply leaves. */
export async function applyCrds(cluster: Cluster, context: Context, runtime: Runtime): Promise<void> {
  const wanted = context.state.live.entries.flatMap((entry) => entry.wanted ?? []);
  // Helm cannot create a CRD and an object of it in one go, so such a CRD goes ahead, marked as the release's.
  const ahead = wanted.filter((crd) => isCrd(crd) && wanted.some((object) => defines(crd, object)));
  const all = [...crdsToWrite(context), ...ahead.map((crd) => withOwnership(crd, context.rendered))];
  if (all.length === 0) return;

  runtime.progress.waiting(`applying ${count(all.length, 'CRD')}`);
  const isUsed = (crd: KubeObject): boolean => wanted.some((object) => defines(crd, object));
  // The server holds up a create for 2 seconds while its CRD is brand new, so those that Helm needs go first.
  for (const batch of [all.filter(isUsed), all.filter((crd) => !isUsed(crd))]) await establish(cluster, batch, runtime);
  runtime.progress.done(`Applied ${count(all.length, 'CRD')}`);
}
