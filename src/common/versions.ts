import { satisfies } from 'compare-versions';
import { memoized } from './collections.ts';

/** A plugin's version, which may be a minor alone. */
export interface Version {
  /** As in `3.32`. */
  minor: string;
  /** Absent when only a minor was given. */
  patch?: number;
  /** As in `-rc.1`; empty for a release. */
  suffix: string;
}

export function parseVersion(text: string): Version | undefined {
  const [, minor, patch, suffix = ''] = /^v?(\d+\.\d+)(?:\.(\d+)([-+][\w.+-]+)?)?$/.exec(text) ?? [];
  return minor ? { minor, patch: patch === undefined ? undefined : Number(patch), suffix } : undefined;
}

const rankOf = memoized((text: string): number => {
  const [major = 0, minor = 0, patch = 0] = (/\d+(\.\d+){0,2}/.exec(text)?.[0] ?? '').split('.').map(Number);
  return (major * 1e5 + minor) * 1e5 + patch;
});

/** Orders by major, minor and patch; a missing patch counts as 0. */
export function compareVersions(a: string, b: string): number {
  return Math.sign(rankOf(a) - rankOf(b));
}

export function atLeast(version: string, first: string): boolean {
  return compareVersions(version, first) >= 0;
}

export function minorOf(version: string | undefined): string | undefined {
  return parseVersion(version ?? '')?.minor;
}

/** A minor alone, such as 1.20, is met by any of its patches, and a range as Helm reads it. */
export function meetsVersion(actual: string | undefined, wanted: string): boolean {
  const parsed = parseVersion(wanted);
  if (actual === undefined || actual === wanted) return actual === wanted;
  if (parsed)
    return parsed.patch === undefined ? minorOf(actual) === parsed.minor : compareVersions(actual, wanted) === 0;
  try {
    return satisfies(actual, wanted.replaceAll(',', ' ').replace(/^[*x]$/, '>=0'));
  } catch {
    return false;
  }
}
