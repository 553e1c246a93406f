import { dig, textAt } from '../../common/data.ts';
import { formatPath, stepsOf, valueAt } from '../../common/paths.ts';
import { describeValue } from '../../common/secrets.ts';
import { compareVersions, minorOf, parseVersion } from '../../common/versions.ts';
import type { NotChecked, Outcomes, RuleInput } from '../../model/index.ts';

/** The tag of an image reference, without its digest. */
export function tagOf(image: unknown): string | undefined {
  return typeof image === 'string' ? /:([^:/]+)$/.exec(image.replace(/@.*/, ''))?.[1] : undefined;
}

/** The last two parts of a repository's name, which a mirror keeps. */
function projectOf(image: unknown): string | undefined {
  return textAt(image, 'repository')?.split('/').slice(-2).join('/');
}

/** A chart's roles and settings are written for one minor version of its image. */
export function* checkImageVersion({ values, defaults, version }: RuleInput, section: string, key = 'tag'): Outcomes {
  const [image, own] = [valueAt(values, section), valueAt(defaults, section)];
  const [tag, pinned] = [String(dig(image, key) ?? '').replace(/@.*/, ''), textAt(own, key) ?? version];
  if (tag === '' || tag === pinned) return;
  const [found, path] = [describeValue(tag), formatPath([...stepsOf(section), key])];
  if (!parseVersion(tag)) yield { rule: 'image-skew', reason: `the tag ${found} names no version` };
  if (!parseVersion(tag) || compareVersions(tag, pinned) === 0) return;
  const sameMinor = minorOf(tag) === minorOf(pinned);
  yield {
    rule: 'image-skew',
    // A vendor's image has its own numbering.
    severity: sameMinor || projectOf(image) !== projectOf(own) ? 'warning' : undefined,
    path,
    message: `The image ${found} is of another ${sameMinor ? 'patch' : 'minor version'} than ${pinned}, which this chart was made for.`,
    hint: `Remove ${path}, and choose the chart's version instead.`,
    wanted: pinned,
    found,
  };
}

/** For objects whose version is read from their image, which then cannot be held against it. */
export const CHART_VERSION_UNKNOWN: NotChecked = {
  rule: 'image-skew',
  reason: "the chart's version is not known",
  flag: '--version',
};

/** The version that an image's tag names, without a vendor's suffix. */
export function versionOfImage(image: unknown): string | undefined {
  return /^v?\d+\.\d+\.\d+/.exec(tagOf(image) ?? '')?.[0];
}
