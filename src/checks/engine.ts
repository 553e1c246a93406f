import { formatPath, startsWith, stepsOf } from '../common/paths.ts';
import { compareVersions, parseVersion } from '../common/versions.ts';
import type { Issue, Outcomes, RuleInput } from '../model/configuration.ts';
import type { Finding, NotChecked } from '../model/findings.ts';
import type { Plugin } from '../model/plugin.ts';
import type { Profile } from '../model/profile.ts';
import type { ClusterFacts } from '../model/snapshot.ts';
import type { PathStep, Values } from '../model/values.ts';
import { isKnown } from '../patch/roles.ts';
import { knownVersion } from '../profiles/versions.ts';
import { overDefaults } from '../values/layers.ts';
import { checkProfile } from './constraints.ts';
import type { RuleOptions } from './policy.ts';
import { checkShape, type ShapeCheck } from './schemas/check.ts';
import { explainUnknownKey, nearMisses } from './schemas/unknown-keys.ts';

/** What a set of values is judged by. */
export interface Check {
  plugin: Plugin;
  profile: Profile;
  version?: string;
  facts: ClusterFacts;
  rules: RuleOptions;
}

export interface RuleRun {
  plugin: Plugin;
  profile: Profile;
  version: string | undefined;
  /** Without the chart's defaults. */
  values: Values;
  chartDefaults?: Values;
  facts: ClusterFacts;
  /** Picks out keys that need no reader. */
  isExcused?(path: PathStep[]): boolean;
}

/** Past this many, explaining each unknown key only slows down the news that the file is the wrong one. */
const MOST_UNKNOWN_KEYS = 100;

function spelled({ path }: Issue): string {
  return typeof path === 'string' ? path : formatPath(path);
}

export function findingOf(issue: Issue): Finding {
  const { rule, severity = 'error', message, hint, wanted, found } = issue;
  return { rule, severity, message, hint, path: spelled(issue), wanted, found };
}

/** Values as a plugin's own functions take them: over the chart's defaults, and less what has the wrong type. */
export function subjectOf(run: RuleRun): RuleInput & Omit<ShapeCheck, 'fitting'> & { given: Values } {
  const { configuration } = run.plugin;
  const version = knownVersion(configuration, run.version);
  const given = overDefaults(run.chartDefaults ?? configuration.chartDefaults(version), run.values);
  const { fitting, issues, unknownKeys } = checkShape(given, configuration.shape(version));
  return { values: fitting, version, facts: factsUnder(run.profile, run.facts), issues, unknownKeys, given };
}

/** The profile's facts fill in what neither a flag nor the cluster gave. */
function factsUnder({ facts: assumed }: Profile, facts: ClusterFacts): ClusterFacts {
  const known: ClusterFacts = Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined));
  const podCidrs = known.podCidrs?.length ? known.podCidrs : (assumed?.podCidrs ?? known.podCidrs);
  return { ...assumed, ...known, podCidrs };
}

export function sortOutcomes(outcomes: Outcomes): { issues: Issue[]; notChecked: NotChecked[] } {
  const all = [...outcomes];
  return { issues: all.filter((each) => 'path' in each), notChecked: all.filter((each) => 'reason' in each) };
}

/** Of a chart that cnistrap has not seen, it knows the image's minor only if it knows the chart's. */
function isSureSkew(outcome: Issue | NotChecked, version: string | undefined, known: string): boolean {
  return (
    'path' in outcome &&
    outcome.severity === 'error' &&
    parseVersion(version ?? '')?.minor === parseVersion(known)?.minor
  );
}

/** The one checking path: keys and types, then the plugin's rules, then the profile's limits. */
export function* runRules(run: RuleRun): Outcomes {
  const { configuration } = run.plugin;
  const { issues, unknownKeys, given, ...subject } = subjectOf(run);
  const isUnseen = run.version !== undefined && compareVersions(run.version, subject.version) !== 0;
  for (const path of unknownKeys.filter((each) => !run.isExcused?.(each)).slice(0, MOST_UNKNOWN_KEYS)) {
    const issue = explainUnknownKey(configuration, subject.version, given, path);
    // A version that cnistrap has not seen may well have a key that resembles no other.
    yield isUnseen && !issue.wanted ? { ...issue, severity: 'warning' } : issue;
  }
  yield* issues;
  if (!isKnown(run.plugin) && run.chartDefaults) yield* nearMisses(run.values, run.chartDefaults);

  for (const outcome of [...configuration.rules(subject), ...checkProfile(run.profile, configuration, subject)]) {
    if (outcome.rule === 'image-skew' && isUnseen && !isSureSkew(outcome, run.version, subject.version)) continue;
    // A value of the wrong type has had its say.
    if ('path' in outcome && issues.some(({ path }) => startsWith(stepsOf(outcome.path), stepsOf(path)))) continue;
    yield outcome;
  }
}
