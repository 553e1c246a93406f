import type { ClusterState, Request } from '../../checks/context.ts';
import { absentIfForbidden } from '../../common/errors.ts';
import { factsOf } from '../../kube/facts.ts';
import { Kinds } from '../../manifests/kinds.ts';
import type { Cluster, KubeObject, Plugin } from '../../model/index.ts';
import { workloadsOf } from '../../patch/roles.ts';
import { pluginNamed, plugins } from '../../plugins/registry.ts';
import { notInstalled, revisionToRestore, type Wanted } from '../../release/running.ts';
import type { ClusterSource } from '../prepare.ts';
import { readRevision } from '../release/revisions.ts';
import { askable, findRunning, takeInventory } from '../release/running.ts';
import { readSnapshot } from '../snapshot.ts';

/** The cluster, before it is known which release is meant. */
export async function readCluster(source: ClusterSource, request: Request): Promise<ClusterState> {
  const [snapshot, apiVersions, inventory] =
    'snapshot' in source
      ? [source.snapshot, [], { releases: [], workloads: [], crds: [], unread: [] }]
      : await Promise.all([
          readSnapshot(source.cluster, source.kubernetesVersion),
          source.cluster.apiVersions(),
          takeInventory(source.cluster),
        ]);
  const live = {
    entries: [],
    pluginState: [],
    crds: [],
    controllers: [],
    agents: [],
    missingAccounts: [],
    unread: [],
    unservedKinds: [],
    readAt: 0,
  };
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
  const queries = await askable(cluster, lifecycle.state ?? []);
  return (await Promise.all(queries.map((query) => cluster.list(query).catch(absentIfForbidden)))).flatMap(
    (list) => list ?? [],
  );
}

/** Finds what the request will act on. */
export async function findRelease(
  cluster: Cluster,
  reading: ClusterState,
  request: Request,
  wanted: Wanted,
): Promise<ClusterState> {
  const running = await findRunning(cluster, reading.inventory, wanted);
  if (request.companion) {
    if (!running && request.mode !== 'install') throw notInstalled();
    const network = await findRunning(cluster, reading.inventory, {});
    return { ...reading, running, network, facts: { ...reading.facts, installed: running !== undefined } };
  }
  const { unread, record } = reading.inventory;
  const isHidden =
    unread.includes(Kinds.secret.kind) && (record !== undefined || workloadsOf(reading.inventory, plugins).length > 0);
  if (!running && request.mode === 'install' && !isHidden) return reading;
  const state = { ...reading, running, facts: { ...reading.facts, installed: true } };
  if (running) {
    const revision = request.mode === 'rollback' ? revisionToRestore(running, request.revision) : undefined;
    return { ...state, rollback: revision && { revision, stored: await readRevision(cluster, revision) } };
  }
  const found = plugins.find((each) => workloadsOf(state.inventory, [each]).length > 0);
  const plugin = isHidden ? (record ? pluginNamed(record.plugin) : found) : (wanted.plugin ?? found);
  if ((request.mode !== 'adopt' && !isHidden) || !plugin) throw notInstalled();
  const namespace = workloadsOf(state.inventory, [plugin])[0]?.metadata.namespace;
  return {
    ...state,
    unmanaged: { plugin, namespace, values: {}, ...plugin.lifecycle.reproduce?.(await readState(cluster, plugin)) },
  };
}
