import { applyPolicy } from '../checks/policy.ts';
import { failure, isTimeout } from '../common/errors.ts';
import { count, someOf } from '../common/text.ts';
import { slimNode } from '../kube/snapshot/reduce.ts';
import { hardTaints, NETWORK_UNAVAILABLE } from '../kube/taints.ts';
import { Kinds, RECORD } from '../manifests/kinds.ts';
import { idOf, isCrd, isTrue } from '../manifests/objects.ts';
import { readDocuments } from '../manifests/stream.ts';
import type {
  Cluster,
  Finding,
  Helm,
  KubeObject,
  Node,
  ObjectRef,
  Policy,
  Problem,
  RunningRelease,
  Runtime,
} from '../model/index.ts';
import type { Wanted } from '../release/running.ts';
import { connect, pollUntil, type Session } from './api.ts';
import { withLease } from './release/lease.ts';
import { writeRecord } from './release/record.ts';
import { rewriteRevision } from './release/revisions.ts';
import { planRemoval, type Removal } from './uninstall/plan.ts';

export interface UninstallRequest extends Wanted {
  deleteCrds: boolean;
  policy: Policy;
  /** Throws to stop the uninstall. */
  confirm(removal: Removal): Promise<void>;
}

/** Finalizers are reported and never stripped: each stands for clean-up that has not happened. */
async function deleteAndAwait(cluster: Cluster, refs: readonly ObjectRef[], runtime: Runtime): Promise<void> {
  for (const ref of refs) await cluster.delete(ref);
  let left: KubeObject[] = [];
  const held = (object: KubeObject): string =>
    `${idOf(object)}, held by ${object.metadata.finalizers?.join(', ') ?? 'nothing'}`;
  await pollUntil(runtime, async () => {
    left = (await Promise.all(refs.map((ref) => cluster.get(ref)))).flatMap((object) => object ?? []);
    return left[0] && `for the deletion of ${held(left[0])}`;
  }).catch((error: unknown) => {
    if (!isTimeout(error) || left.length === 0) throw error;
    throw failure({
      rule: 'finalizers-remain',
      message: `${error.message} ${count(left.length, 'object')} could not be deleted yet.`,
      evidence: left.map(held),
      hint: "No finalizer was removed. If the operator's log shows that it is still at work, run `cnistrap uninstall` again. To keep the network instead, run `cnistrap install --allow uninstall-unfinished`.",
    });
  });
}

/** Helm deletes what its record lists, so CRDs and namespaces, which would take more with them, come off that list. */
async function spareContainers(cluster: Cluster, { latest }: RunningRelease): Promise<void> {
  await rewriteRevision(cluster, latest, (stored) => {
    const texts = [...readDocuments(stored.manifest ?? '')].flatMap(({ text, objects }) => {
      const rest = objects
        .map(({ object }) => object)
        .filter((object) => !isCrd(object) && object.kind !== 'Namespace');
      return rest.length === objects.length ? text : rest.map((object) => `---\n${JSON.stringify(object)}\n`);
    });
    stored.manifest = texts.join('');
  });
}

async function leftovers(cluster: Cluster, { plugin, crds }: Removal, deleteCrds: boolean): Promise<Problem[]> {
  const marks = [NETWORK_UNAVAILABLE, ...plugin.recognition.taints];
  const nodes = await cluster.list<Node>({ ...Kinds.node, slim: slimNode });
  const marked = nodes.filter(
    (node) => isTrue(node, 'NetworkUnavailable') || hardTaints(node).some(({ key }) => marks.includes(key)),
  );
  const notes = [
    {
      message: `Each node may still have ${plugin.lifecycle.leftovers.join('; ')}.`,
      hint: 'Remove these and restart the node before installing another plugin. A leftover configuration keeps a node Ready with no network.',
    },
    marked.length > 0 && {
      message: `Still marked as having no network: ${someOf(marked.map(({ metadata }) => metadata.name))}.`,
      hint: 'The next plugin has to tolerate or clear that taint and condition.',
    },
    !deleteCrds &&
      crds.length > 0 && {
        message: `${count(crds.length, 'CRD')} kept, with the pools and policies in them.`,
        hint: 'A new install will reuse them. Delete them with kubectl if they are not wanted.',
      },
  ];
  return notes.flatMap((note) => (note ? { rule: 'left-behind', ...note } : []));
}

/** Removes the network in the one order that works: custom resources while their operator runs, then the release. */
export async function uninstall(
  request: UninstallRequest,
  session: Session,
  helm: Helm,
): Promise<{ removal: Removal; findings: Finding[] }> {
  const { cluster, runtime } = session;
  const { progress } = runtime;
  await Promise.all([helm.version(), connect(cluster, runtime)]);
  await request.confirm(await planRemoval(request, session));

  return withLease(cluster, runtime, async () => {
    const removal = await planRemoval(request, session);
    const { running, resources, hookJobs, plugin, crds } = removal;
    await writeRecord(cluster, removal.record);
    if (running) {
      await deleteAndAwait(cluster, resources, runtime);
      if (resources.length > 0) progress.done('The custom resources are gone');
      // A hook Job that an earlier try left behind would make Helm fail on its name.
      await deleteAndAwait(cluster, hookJobs, runtime);
      await spareContainers(cluster, running);
      progress.waiting('for Helm to remove the release');
      await helm.uninstall(removal, { hooks: !plugin.lifecycle.teardown });
      progress.done(`Helm removed release ${removal.release}`);
    }
    if (request.deleteCrds) {
      await deleteAndAwait(
        cluster,
        crds.map((name) => ({ ...Kinds.crd, name })),
        runtime,
      );
      progress.done(`Deleted ${count(crds.length, 'CRD')}`);
    }
    const { findings } = applyPolicy(
      { findings: await leftovers(cluster, removal, request.deleteCrds) },
      request.policy,
    );
    await cluster.delete(RECORD);
    return { removal, findings };
  });
}
