import type { ClusterState } from '../checks/context.ts';
import { covers, withWaivers } from '../checks/policy.ts';
import { distinctValues } from '../common/collections.ts';
import { dig, parseJson, textAt } from '../common/data.ts';
import { refusal } from '../common/errors.ts';
import { minorOf } from '../common/versions.ts';
import { RECORD } from '../manifests/kinds.ts';
import { idOf } from '../manifests/objects.ts';
import type { Finding, HandOver, KubeObject, Policy, ReleaseTarget, Runtime } from '../model/index.ts';
import { versionOfChart } from './running.ts';

export const RECORD_KEY = 'record.json';

export function recordIn(configMap: KubeObject): HandOver {
  const record = parseJson(textAt(configMap, 'data', RECORD_KEY) ?? '');
  const version = dig(record, 'formatVersion');
  const whole = ['release', 'namespace', 'plugin', 'profile'].every((field) => textAt(record, field));
  if (version === RECORD_FORMAT_VERSION && whole) return record as HandOver;
  const newer = typeof version === 'number' && version > RECORD_FORMAT_VERSION;
  throw refusal({
    rule: 'record-unreadable',
    object: idOf(RECORD),
    message: newer
      ? `The hand-over record has format version ${version}, from a newer cnistrap.`
      : 'The hand-over record is damaged.',
    hint: newer
      ? 'Use that cnistrap.'
      : 'Delete the ConfigMap and run `cnistrap install`, which writes it again from the release.',
  });
}

export function timestamp({ clock }: Runtime): string {
  return new Date(clock.now()).toISOString();
}

export const RECORD_FORMAT_VERSION = 1;

const OVERRIDES = 'cnistrap/overrides';

type Overrides = Pick<HandOver, 'waivers' | 'preview'>;

/** The waivers and the preview that a run needed. A waiver is kept only for the place at which it was used. */
export function overridesUsed(
  findings: readonly Finding[],
  { profile, version }: ReleaseTarget,
  policy: Policy,
): Overrides {
  const isOwn = (finding: Finding): boolean =>
    policy.catalogue.get(finding.rule)?.override === 'waive' && !profile.waivers?.some((each) => covers(each, finding));
  const waivers = distinctValues(
    findings.filter(isOwn).flatMap(({ rule, waived, path }) => (waived ? { rule, reason: waived, path } : [])),
  );
  const isPreview = findings.some(({ rule, severity }) => rule === 'version-preview' && severity === 'info');
  return { waivers: waivers.length > 0 ? waivers : undefined, preview: isPreview ? version : undefined };
}

/** What a revision's chart carries of the record, so that a rollback finds it. */
export function revisionAnnotations({ waivers, preview }: HandOver): Record<string, string> {
  return { [OVERRIDES]: JSON.stringify({ waivers, preview }) };
}

/** A policy with what the release remembers. What excused one minor version does not excuse the next. */
export function withRemembered(
  policy: Policy,
  { running, rollback }: ClusterState,
  version: string | undefined,
): Policy {
  const held = (rollback ?? running)?.stored.chart.metadata;
  const remembered = [parseJson(held?.annotations?.[OVERRIDES] ?? ''), running?.record] as (Overrides | undefined)[];
  const isSameMinor = minorOf(version) === minorOf((held && versionOfChart(held)) ?? version);
  const waivers = remembered
    .flatMap((each) => each?.waivers ?? [])
    .filter(({ rule }) => isSameMinor || !rule.startsWith('version-'));
  const wasPreview = remembered.some((each) => each?.preview && minorOf(each.preview) === minorOf(version));
  return { ...withWaivers(policy, waivers), allowPreview: policy.allowPreview || wasPreview };
}
