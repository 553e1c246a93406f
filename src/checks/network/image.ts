import { describeValue } from '../../common/secrets.ts';
import { parseVersion } from '../../common/versions.ts';
import type { Outcomes } from '../../model/configuration.ts';

/** The tag of an image reference, without its digest. */
export function tagOf(image: unknown): string | undefined {
  return typeof image === 'string' ? /:([^:/]+)$/.exec(image.replace(/@.*/, ''))?.[1] : undefined;
}

/** A chart's roles and settings are written for one minor version of its image. */
export function* checkImageVersion(path: string, tag: unknown, pinned: string): Outcomes {
  if (tag === undefined || tag === pinned) return;
  const [given, wanted] = [parseVersion(String(tag).replace(/@.*/, '')), parseVersion(pinned)];
  const found = describeValue(String(tag).replace(/@.*/, ''));
  if (!given) yield { rule: 'image-skew', reason: `the tag ${found} names no version` };
  if (!given || (given.minor === wanted?.minor && given.patch === wanted.patch)) return;
  const sameMinor = given.minor === wanted?.minor;
  yield {
    rule: 'image-skew',
    severity: sameMinor ? 'warning' : 'error',
    path,
    message: `The image ${found} is of another ${sameMinor ? 'patch' : 'minor version'} than ${pinned}, which this chart was made for.`,
    hint: `Remove ${path}, and choose the version with --version.`,
    wanted: pinned,
    found,
  };
}

/** For objects whose version is read from their image, which then cannot be held against it. */
export const CHART_VERSION_UNKNOWN = {
  rule: 'image-skew',
  reason: "the chart's version is not known",
  flag: '--version',
};

/** The version that an image's tag names, without a vendor's suffix. */
export function versionOfImage(image: unknown): string | undefined {
  return /^v?\d+\.\d+\.\d+/.exec(tagOf(image) ?? '')?.[0];
}
