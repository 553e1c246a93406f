import { refusal } from '../../common/errors.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { isSameRelease, releaseOwning } from '../../manifests/ownership.ts';
import { currentRevision } from '../../manifests/revisions.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { ReleaseName } from '../../model/helm.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { Profile, ProfileSource } from '../../model/profile.ts';
import type { HandOver } from '../../model/record.ts';
import type { Release, Revision, StoredRelease } from '../../model/release.ts';
import { targetsAmong } from '../../patch/roles.ts';
import { genericPlugin, pluginNamed, pluginOfManifests, plugins } from '../../plugins/registry.ts';
import { readRecord } from './record.ts';
import { findReleases, readRevision } from './revisions.ts';

/** What a cluster says of who installed what. */
export interface Inventory {
  releases: Release[];
  record?: HandOver;
  /** Deployments and DaemonSets, metadata only. */
  workloads: KubeObject[];
}

/** The network plugin's Helm release. */
export interface RunningRelease extends Release {
  plugin: Plugin;
  /** The revision that is in the cluster, what Helm stored for it, and its objects. */
  current: Revision;
  stored: StoredRelease;
  objects: KubeObject[];
  record?: HandOver;
}

export interface Wanted extends Partial<ReleaseName> {
  /** Any known plugin when absent. */
  plugin?: Plugin;
}

export async function takeInventory(cluster: Cluster): Promise<Inventory> {
  const [releases, ...workloads] = await Promise.all([
    findReleases(cluster),
    cluster.list({ ...Kinds.deployment, metadataOnly: true }),
    cluster.list({ ...Kinds.daemonSet, metadataOnly: true }),
  ]);
  // The record is written before the release and so read after it: a release of ours is never seen without it.
  return { releases, workloads: workloads.flat(), record: await readRecord(cluster) };
}

/** The live workloads of a plugin that cnistrap knows, whoever made them. */
export function workloadsOf({ workloads }: Inventory, plugin: Plugin | undefined): KubeObject[] {
  const candidates = plugin ? [plugin] : plugins;
  return workloads.filter((each) => candidates.some(({ recognition }) => recognition.isBootstrapWorkload(each)));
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
  const release = [record, ...workloadsOf(inventory, wanted.plugin).map(releaseOwning), ...named]
    .map((name) => installed.find((each) => isSameRelease(name, each)))
    .find(Boolean);
  if (!release) return undefined;

  const current = currentRevision(release);
  const stored = await readRevision(cluster, current);
  const objects = readObjects(stored.manifest ?? '', `release ${release.release}`);
  const plugin = pluginOfManifests(objects);
  // After a move to another name the record is the last thing to follow.
  const recorded =
    isSameRelease(record, release) || (record?.namespace === release.namespace && record.plugin === plugin.name);
  return { ...release, plugin, current, stored, objects, record: recorded ? record : undefined };
}

export function notInstalled(): Error {
  return refusal({
    rule: 'not-installed',
    message: 'No Helm release of a network plugin was found in this cluster.',
    hint: 'Run `cnistrap install`; or `cnistrap adopt` if it was applied with kubectl; or name it with --release.',
  });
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

/** The profile that a release runs under; one without opinions if cnistrap did not install it. */
export async function profileOf({ record, plugin }: RunningRelease, profiles: ProfileSource): Promise<Profile> {
  return record?.customProfile ?? (await profiles.load(record?.profile ?? plugin.name));
}

export function targetsOf({ plugin, objects, record }: RunningRelease, profile: Profile): KubeObject[] {
  return targetsAmong(objects, plugin, [...profile.targets, ...(record?.targets ?? [])]);
}

/** The plugin that a profile is for; none for `generic`, which fits any. */
export function pluginOfProfile(profile: Profile | undefined): Plugin | undefined {
  return profile && profile.plugin !== genericPlugin.name ? pluginNamed(profile.plugin) : undefined;
}
