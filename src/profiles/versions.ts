import { compareVersions, parseVersion } from '../common/versions.ts';
import type { Configuration, ReleaseLine } from '../model/configuration.ts';
import type { Profile, VersionStatus } from '../model/profile.ts';

export const STATUSES: VersionStatus[] = ['served', 'deprecated', 'preview'];

export function lineOf({ lines }: Configuration, version: string): ReleaseLine | undefined {
  return lines.find(({ minor }) => parseVersion(minor)?.minor === parseVersion(version)?.minor);
}

/** The known version whose keys and rules stand in for this one: itself, or the newest before it. */
export function knownVersion({ lines }: Configuration, version: string | undefined): string {
  const isReached = (each: string): boolean => !version || compareVersions(each, version) <= 0;
  return (
    lines.findLast(({ minor }) => isReached(minor))?.versions.findLast(isReached) ??
    lines[0]?.versions[0] ??
    version ??
    ''
  );
}

/** Undefined for a version that the profile does not serve. An entry for a patch outranks one for its minor. */
export function statusOf(
  configuration: Configuration,
  { versions }: Profile,
  version: string,
): VersionStatus | undefined {
  if (!versions) return lineOf(configuration, version) && 'served';
  const wanted = parseVersion(version);
  const listing = (patch: number | undefined): VersionStatus | undefined =>
    STATUSES.findLast((status) =>
      versions[status]?.map(parseVersion).some((entry) => entry?.minor === wanted?.minor && entry?.patch === patch),
    );
  return listing(wanted?.patch) ?? listing(undefined);
}

/** The minors and patches of one status, as people write them. */
export function versionsWith({ lines }: Configuration, { versions }: Profile, status: VersionStatus): string[] {
  if (versions) return versions[status] ?? [];
  return status === 'served' ? lines.map(({ minor }) => minor) : [];
}

/** A version as the plugin spells it; a minor alone means its newest known patch. */
export function spelledInFull(configuration: Configuration, text: string): string {
  const version = parseVersion(text);
  const [line] = configuration.lines;
  if (!version || !line) return text;
  const newest = version.patch === undefined ? lineOf(configuration, text)?.versions.at(-1) : undefined;
  return newest ?? `${line.minor.startsWith('v') ? 'v' : ''}${version.minor}.${version.patch ?? 0}${version.suffix}`;
}

/** The newest served version, else the newest deprecated one; never a preview. */
export function defaultVersion(configuration: Configuration, profile: Profile): string | undefined {
  if (!profile.versions) return configuration.lines.at(-1)?.versions.at(-1);
  const candidates = [
    ...configuration.lines.flatMap(({ versions }) => versions),
    ...Object.values(profile.versions).flatMap((entries) => entries.map((each) => spelledInFull(configuration, each))),
  ].sort(compareVersions);
  const newest = (status: VersionStatus): string | undefined =>
    candidates.findLast((version) => statusOf(configuration, profile, version) === status);
  return newest('served') ?? newest('deprecated');
}

/** A minor with every patch from .0 to `newest`. */
export function lineUpTo(minor: string, newest: number): ReleaseLine {
  return { minor, versions: Array.from({ length: newest + 1 }, (_, patch) => `${minor}.${patch}`) };
}
