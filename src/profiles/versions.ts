import { memoized } from '../common/collections.ts';
import { atLeast, compareVersions, meetsVersion, minorOf, parseVersion } from '../common/versions.ts';
import type { Configuration, GeneratedData, Minor, Profile, VersionStatus } from '../model/index.ts';

export const STATUSES: VersionStatus[] = ['served', 'deprecated', 'preview'];

type WithData = Pick<Configuration, 'data'>;

const versionsIn = memoized((data: GeneratedData) => Object.keys(data.releases));

/** Oldest first. */
export function knownVersions({ data }: WithData): string[] {
  return versionsIn(data);
}

/** The known version whose keys and rules stand in for this one: itself, or the newest before it. */
export function nearestKnown(configuration: WithData, version: string): string {
  const known = knownVersions(configuration);
  return known.findLast((each) => atLeast(version, each)) ?? known[0] ?? version;
}

export function isKnownMinor(configuration: Configuration, version: string): boolean {
  return minorOf(nearestKnown(configuration, version)) === minorOf(version) && knownVersions(configuration).length > 0;
}

/** As the plugin spells them, such as `v3.32` or `1.20`. */
export function knownMinors(configuration: Configuration): string[] {
  return [...new Set(knownVersions(configuration).map((version) => version.replace(/\.\d+$/, '')))];
}

export function aboutMinor({ minors }: Configuration, version: string | undefined): Minor {
  return Object.entries(minors).find(([minor]) => minorOf(minor) === minorOf(version))?.[1] ?? {};
}

/** Undefined for a version that the profile does not support. An entry for a patch outranks one for its minor. */
export function statusOf(
  configuration: Configuration,
  { versions }: Profile,
  version: string,
): VersionStatus | undefined {
  const isKnown = isKnownMinor(configuration, version);
  if (!versions) return isKnown ? (aboutMinor(configuration, version).deprecated ? 'deprecated' : 'served') : undefined;
  const wanted = parseVersion(version);
  const listing = (matches: (entry: string) => boolean): VersionStatus | undefined =>
    STATUSES.findLast((status) => versions[status]?.some(matches));
  const names =
    (patch: number | undefined) =>
    (entry: string): boolean =>
      minorOf(entry) === wanted?.minor && parseVersion(entry)?.patch === patch;
  const isOpenEnded = (entry: string): boolean =>
    entry.endsWith('+') && atLeast(version, entry) && (isKnown || knownVersions(configuration).length === 0);
  return wanted && (listing(names(wanted.patch)) ?? listing(names(undefined)) ?? listing(isOpenEnded));
}

/** A minor newer than cnistrap knows, under a profile that sets no upper end. */
export function isLaterMinor(configuration: Configuration, { versions }: Profile, version: string): boolean {
  const newest = knownVersions(configuration).at(-1);
  const isOpenEnded = !versions || versions.served?.some((entry) => entry.endsWith('+'));
  return Boolean(
    isOpenEnded && newest && minorOf(version) && atLeast(version, newest) && minorOf(version) !== minorOf(newest),
  );
}

/** The minors and patches of one status, as people write them. */
export function versionsWith(configuration: Configuration, profile: Profile, status: VersionStatus): string[] {
  const known = knownMinors(configuration).filter((minor) => statusOf(configuration, profile, minor) === status);
  if (!profile.versions) return known;
  const expanded = (entry: string): string[] =>
    entry.endsWith('+') && known.length > 0 ? known.filter((minor) => atLeast(minor, entry)) : [entry];
  return (profile.versions[status] ?? []).flatMap(expanded);
}

/** A version as the plugin spells it. A minor alone, or a range, means its newest known patch. */
export function spelledInFull(configuration: Configuration, text: string): string {
  const known = knownVersions(configuration);
  // RKE2 adds two digits of its own to the patch: v1.2.300 is its first build of v1.2.3.
  const version = parseVersion(text.replace(/^(v?\d+\.\d+\.\d+)\d\d$/, '$1'));
  const newest = version?.patch === undefined ? known.findLast((each) => meetsVersion(each, text)) : undefined;
  if (newest || !version || !known[0]) return newest ?? text;
  return `${known[0].startsWith('v') ? 'v' : ''}${version.minor}.${version.patch ?? 0}${version.suffix}`;
}

/** The plugin's own default, else the newest served version, else the newest deprecated one; never a preview. */
export function defaultVersion(configuration: Configuration, profile: Profile): string | undefined {
  if (!profile.versions && configuration.defaultVersion) return configuration.defaultVersion;
  const listed = Object.values(profile.versions ?? {}).flatMap((entries) =>
    entries.map((each) => spelledInFull(configuration, each.replace(/\+$/, ''))),
  );
  const candidates = [
    ...[...knownVersions(configuration), ...listed].sort(compareVersions),
    configuration.defaultVersion ?? [],
  ].flat();
  const newest = (status: VersionStatus): string | undefined =>
    candidates.findLast((version) => statusOf(configuration, profile, version) === status);
  return newest('served') ?? newest('deprecated');
}

/** The versions that the profile supports, as a range from which Helm takes the newest that a repository has. */
export function supportedRange(configuration: Configuration, profile: Profile): string | undefined {
  const status = statusOf(configuration, profile, defaultVersion(configuration, profile) ?? '');
  if (!status) return undefined;
  const others = STATUSES.filter((each) => each !== status).flatMap((each) => profile.versions?.[each] ?? []);
  const except = others.flatMap((entry) => (parseVersion(entry)?.patch === undefined ? [] : ` !=${entry}`)).join('');
  return versionsWith(configuration, profile, status)
    .map((entry) => (parseVersion(entry)?.patch === undefined ? `~${entry}.0${except}` : entry))
    .join(' || ');
}
