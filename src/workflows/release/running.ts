import { refusal } from '../../common/errors.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { isSameRelease, releaseOwning } from '../../manifests/ownership.ts';
import { currentRevision } from '../../manifests/revisions.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster, Inventory, RunningRelease } from '../../model/index.ts';
import { pluginOfManifests, workloadsOf } from '../../patch/roles.ts';
import { plugins } from '../../plugins/registry.ts';
import { notInstalled, versionOfChart, type Wanted } from '../../release/running.ts';
import { readRecord } from './record.ts';
import { findReleases, readRevision } from './revisions.ts';

export async function takeInventory(cluster: Cluster): Promise<Inventory> {
  const [releases, ...workloads] = await Promise.all([
    findReleases(cluster),
    cluster.list({ ...Kinds.deployment, metadataOnly: true }),
    cluster.list({ ...Kinds.daemonSet, metadataOnly: true }),
  ]);
  // The record is written before the release and so read after it: a release of ours is never seen without it.
  return { releases, workloads: workloads.flat(), record: await readRecord(cluster) };
}

/** The release is found from the cluster: by the record, else by who owns the plugin's workloads, else by name. */
export async function findRunning(
  cluster: Cluster,
  inventory: Inventory,
  wanted: Wanted,
): Promise<RunningRelease | undefined> {
  const { record } = inventory;
  const installed = inventory.releases.filter(({ latest }) => latest.status !== 'uninstalled');
  const named = installed.filter(
    ({ release, namespace }) => release === wanted.release && namespace === (wanted.namespace ?? namespace),
  );
  const release = [
    record,
    ...workloadsOf(inventory, wanted.plugin ? [wanted.plugin] : plugins).map(releaseOwning),
    ...named,
  ]
    .map((name) => installed.find((each) => isSameRelease(name, each)))
    .find(Boolean);
  if (!release) return undefined;

  const current = currentRevision(release);
  const stored = await readRevision(cluster, current);
  const objects = readObjects(stored.manifest ?? '', `release ${release.release}`);
  const plugin = pluginOfManifests(objects, plugins);
  // After a move to another name the record is the last thing to follow.
  const recorded =
    isSameRelease(record, release) || (record?.namespace === release.namespace && record.plugin === plugin.name);
  return {
    ...release,
    plugin,
    version: versionOfChart(stored.chart.metadata),
    current,
    stored,
    objects,
    record: recorded ? record : undefined,
  };
}

/** The running release for a command that acts on it, which must be the one that was named, if one was. */
export async function requireRunning(cluster: Cluster, wanted: Wanted): Promise<RunningRelease> {
  const running = await findRunning(cluster, await takeInventory(cluster), wanted);
  if (!running) throw notInstalled();
  const { release = running.release, namespace = running.namespace } = wanted;
  if (isSameRelease(running, { release, namespace })) return running;
  throw refusal({
    rule: 'release-conflict',
    message: `The network plugin is release ${running.release} in namespace ${running.namespace}, not ${release} in ${namespace}.`,
    hint: 'Leave out --release and --namespace.',
  });
}
