import { dirname, resolve } from 'node:path';
import { OVERRIDABLE, type RuleOptions } from '../../checks/policy.ts';
import { badInput } from '../../common/errors.ts';
import { WORKLOAD_NAME } from '../../manifests/kinds.ts';
import type { Waiver } from '../../model/profile.ts';
import { isProfileFile } from '../../profiles/names.ts';
import { directivesIn, parseWaiver } from '../../values/directives.ts';
import type { ValuesLayer } from '../../values/layers.ts';
import type { VerifyOptions } from '../../workflows/verify.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;
// Past this a timer overflows and fires at once.
const LONGEST_MS = 2 ** 31 - 1;

/** A duration as Helm writes it, such as `90s` or `1h30m`. */
export function parseDuration(flag: string, text: string): number {
  const parts = [...text.matchAll(PART)];
  const total = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (total > 0 && text.replace(PART, '') === '') return Math.min(total, LONGEST_MS);
  const message = `${flag} ${JSON.stringify(text)} is not a duration above zero.`;
  throw badInput({ rule: 'usage', message, hint: 'Give it a unit, as in 90s, 5m or 1h30m.' });
}

export function parseCount(flag: string, text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  const message = `${flag} ${JSON.stringify(text)} is not a whole number.`;
  throw badInput({ rule: 'usage', message, hint: 'Give a number such as 0 or 3.' });
}

/** The guards that `--allow` names. */
export function allowedRules({ allow = [] }: Settings): string[] {
  const rules = commaSeparated(allow);
  const unknown = rules.find((rule) => !OVERRIDABLE.includes(rule));
  if (unknown === undefined) return rules;
  const message = `--allow ${JSON.stringify(unknown)} names no guard that can be overridden.`;
  throw badInput({ rule: 'usage', message, hint: `Use one of: ${OVERRIDABLE.join(', ')}.` });
}

export function targetNames({ target = [] }: Settings): string[] {
  const names = commaSeparated(target);
  const malformed = names.find((name) => !WORKLOAD_NAME.test(name));
  if (malformed === undefined) return names;
  const message = `--target ${JSON.stringify(malformed)} is not Kind/name.`;
  throw badInput({ rule: 'usage', message, hint: 'Write it as in Deployment/my-operator.' });
}

export function verifyOptions({ image, sample }: Settings): VerifyOptions {
  const most = sample === undefined ? undefined : parseCount('--sample', sample);
  if (most === 0)
    throw badInput({ rule: 'usage', message: '--sample 0 would probe nothing.', hint: 'Give 2 or more.' });
  if (image !== undefined && !/^[\w[][\w.:/@[\]-]*$/.test(image)) {
    const message = `--image ${JSON.stringify(image)} is not the name of an image.`;
    throw badInput({ rule: 'usage', message, hint: 'Give one such as registry.example/busybox:1.37.' });
  }
  return { image, sample: most };
}

function waiverOf(text: string): Waiver {
  const waiver = parseWaiver(text);
  if (waiver) return waiver;
  const message = `--waive ${JSON.stringify(text)} does not give a rule and a reason.`;
  throw badInput({ rule: 'usage', message, hint: "Write it as in --waive 'overlaps-nodes=routed apart'." });
}

/** With `layers`, the waivers in those files' comments count too. */
export function ruleOptions({ waive = [], allowPreview }: Settings, layers: readonly ValuesLayer[] = []): RuleOptions {
  return { waivers: [...waive.map(waiverOf), ...directivesIn(layers).waivers], allowPreview };
}

/** The profile and version that the settings name, else those that the files' comments name. */
export function namedChoices(
  settings: Settings,
  layers: readonly ValuesLayer[],
): { profile?: string; version?: string } {
  const { profile, version } = directivesIn(layers);
  const ofFile = profile && isProfileFile(profile.name) ? resolve(dirname(profile.file), profile.name) : profile?.name;
  return { profile: settings.profile ?? ofFile, version: settings.version ?? version };
}
