import type { ClusterState, Request } from '../../checks/context.ts';
import { factsOf } from '../../kube/facts.ts';
import type { Cluster, KubeObject, Plugin } from '../../model/index.ts';
import { workloadsOf } from '../../patch/roles.ts';
import { plugins } from '../../plugins/registry.ts';
import { notInstalled, revisionToRestore, type Wanted } from '../../release/running.ts';
import type { ClusterSource } from '../prepare.ts';
import { readRevision } from '../release/revisions.ts';
import { findRunning, takeInventory } from '../release/running.ts';
import { readSnapshot } from '../snapshot.ts';

/** The cluster, before it is known which release is meant. */
export async function readCluster(source: ClusterSource, request: Request): Promise<ClusterState> {
  const [snapshot, apiVersions, inventory] =
    'snapshot' in source
      ? [source.snapshot, [], { releases: [], workloads: [] }]
      : await Promise.all([
          readSnapshot(source.cluster, source.kubernetesVersion),
          source.cluster.apiVersions(),
          takeInventory(source.cluster),
        ]);
  const live = { entries: [], pluginState: [], crds: [], controllers: [], unservedKinds: [], readAt: 0 };
  return {
    snapshot,
    apiVersions,
    inventory,
    live,
    facts: { ...factsOf(snapshot), installed: false, ...request.facts },
  };
}

/** What a plugin keeps outside its release. */
export async function readState(cluster: Cluster, { lifecycle }: Plugin): Promise<KubeObject[]> {
  return (await Promise.all((lifecycle.state ?? []).map((query) => cluster.list(query)))).flat();
}

/** Finds what the request will act on. */
export async function findRelease(
  cluster: Cluster,
  reading: ClusterState,
  request: Request,
  wanted: Wanted,
): Promise<ClusterState> {
  const running = await findRunning(cluster, reading.inventory, wanted);
  if (!running && request.mode === 'install') return reading;
  const state = { ...reading, running, facts: { ...reading.facts, installed: true } };
  if (running) {
    const revision = request.mode === 'rollback' ? revisionToRestore(running, request.revision) : undefined;
    return { ...state, rollback: revision && { revision, stored: await readRevision(cluster, revision) } };
  }
  const plugin = wanted.plugin ?? plugins.find((each) => workloadsOf(state.inventory, [each]).length > 0);
  if (request.mode !== 'adopt' || !plugin) throw notInstalled();
  const namespace = workloadsOf(state.inventory, [plugin])[0]?.metadata.namespace;
  return {
    ...state,
    unmanaged: { plugin, namespace, values: {}, ...plugin.lifecycle.reproduce?.(await readState(cluster, plugin)) },
  };
}
