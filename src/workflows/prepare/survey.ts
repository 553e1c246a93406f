import { refusal } from '../../common/errors.ts';
import { noteOn } from '../../manifests/revisions.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { Revision, StoredRelease } from '../../model/release.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Values } from '../../model/values.ts';
import { plugins } from '../../plugins/registry.ts';
import { readRevision } from '../release/revisions.ts';
import {
  findRunning,
  type Inventory,
  notInstalled,
  type RunningRelease,
  takeInventory,
  type Wanted,
  workloadsOf,
} from '../release/running.ts';
import { readSnapshot } from '../snapshot.ts';
import type { ClusterSource, Request } from './request.ts';

export interface ClusterReading {
  snapshot: Snapshot;
  apiVersions: string[];
  inventory: Inventory;
}

export interface Survey extends ClusterReading {
  running?: RunningRelease;
  /** For `adopt`: a plugin that runs with no Helm release. */
  unmanaged?: { plugin: Plugin; namespace?: string; values: Values; version?: string };
  /** For `rollback`: the revision to return to. */
  rollback?: { revision: Revision; stored: StoredRelease };
}

export async function readCluster(subject: ClusterSource): Promise<ClusterReading> {
  if ('snapshot' in subject) return { ...subject, apiVersions: [], inventory: { releases: [], workloads: [] } };
  const { cluster, kubernetesVersion } = subject;
  const [snapshot, apiVersions, inventory] = await Promise.all([
    readSnapshot(cluster, kubernetesVersion),
    cluster.apiVersions(),
    takeInventory(cluster),
  ]);
  return { snapshot, apiVersions, inventory };
}

/** What a plugin keeps outside its release. */
export async function readState(cluster: Cluster, { lifecycle }: Plugin): Promise<KubeObject[]> {
  return (await Promise.all((lifecycle.state ?? []).map((query) => cluster.list(query)))).flat();
}

async function findUnmanaged(
  cluster: Cluster,
  inventory: Inventory,
  wanted: Plugin | undefined,
): Promise<Survey['unmanaged']> {
  const plugin = wanted ?? plugins.find((each) => workloadsOf(inventory, each).length > 0);
  if (!plugin) throw notInstalled();
  const namespace = workloadsOf(inventory, plugin)[0]?.metadata.namespace;
  return { plugin, namespace, values: {}, ...plugin.lifecycle.reproduce?.(await readState(cluster, plugin)) };
}

function revisionToRestore(
  { revisions, latest, current, record }: RunningRelease,
  asked: number | undefined,
): Revision {
  const worked = revisions.filter(({ status }) => status === 'superseded' || status === 'deployed');
  // A rollback that was cut short goes on to the same revision, and not one further back.
  const unfinished = record?.state === 'installing' ? noteOn(latest)?.rollbackTo : undefined;
  const number =
    asked ?? unfinished ?? (latest === current ? worked.filter((each) => each !== current) : worked).at(-1)?.number;
  const revision = revisions.find((each) => each.number === number);
  if (revision) return revision;
  throw refusal({
    rule: 'no-such-revision',
    message: asked === undefined ? 'The release has no earlier revision.' : `The release has no revision ${asked}.`,
    hint: `Helm still has these: ${revisions.map((each) => `${each.number} (${each.status})`).join(', ')}.`,
  });
}

/** Finds what the request will act on. */
export async function survey(
  subject: ClusterSource,
  reading: ClusterReading,
  request: Request,
  wanted: Wanted,
): Promise<Survey> {
  if ('snapshot' in subject) return reading;
  const { cluster } = subject;
  const running = await findRunning(cluster, reading.inventory, wanted);
  if (running && request.mode === 'rollback') {
    const revision = revisionToRestore(running, request.revision);
    return { ...reading, running, rollback: { revision, stored: await readRevision(cluster, revision) } };
  }
  if (running || request.mode === 'install') return { ...reading, running };
  if (request.mode !== 'adopt') throw notInstalled();
  return { ...reading, unmanaged: await findUnmanaged(cluster, reading.inventory, wanted.plugin) };
}
