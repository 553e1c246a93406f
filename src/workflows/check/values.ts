import type { Issue } from '../../model/configuration.ts';
import { dig, isMapping, type PathStep, type Values } from '../../model/data.ts';
import type { Finding, Verdict } from '../../model/findings.ts';
import { isKnown } from '../../model/plugin.ts';
import { mergeLayers, type ValuesLayer } from '../../values/layers.ts';
import { stepsOf } from '../../values/paths.ts';
import { placeOf } from './places.ts';
import type { Check } from './rules.ts';
import { findingOf, runRules, sortOutcomes } from './rules.ts';
import { applyWaivers } from './waivers.ts';

export interface ValuesCheck extends Check {
  /** Lowest first: the profile's defaults, what was taken from the cluster, the user's values. */
  layers: readonly ValuesLayer[];
  /** The chart's own values.yaml, where it is at hand. */
  chartDefaults?: Values;
  /** Neither upstream's chart nor the bundled one, so its keys may mean something else. */
  customChart?: boolean;
}

const KEY_RULES = ['unknown-key', 'misplaced-key', 'moved-key', 'key-not-in-version'];
/** Each one takes a pass over its file. */
const MOST_SOURCE_LINES = 100;

function manifestsAmong(layers: readonly ValuesLayer[]): Finding[] {
  return layers
    .filter(({ values }) => typeof values.apiVersion === 'string' && values.kind && isMapping(values.metadata))
    .map(({ origin, source }) => ({
      rule: 'manifest-as-values',
      severity: 'error',
      message: `${origin} is a Kubernetes manifest, not Helm values: the chart would ignore all of it.`,
      hint: "Move what stands under its spec to the chart's key for that object.",
      ...source?.position(source.entry(['kind'])?.key ?? 0),
    }));
}

/** A top-level key that exists only to hold anchors. */
function holdsAnchors(layers: readonly ValuesLayer[], path: PathStep[]): boolean {
  return path.length === 1 && layers.some(({ source }) => source?.isAliased(path[0] ?? ''));
}

export function checkValues(check: ValuesCheck): Verdict {
  const { plugin, profile, layers, rules, chartDefaults, customChart } = check;
  const manifests = manifestsAmong(layers);
  if (manifests.length > 0) return { findings: applyWaivers(manifests, profile, rules), notChecked: [] };

  const isExcused = (path: PathStep[]): boolean =>
    dig(chartDefaults, ...path) !== undefined || holdsAnchors(layers, path);
  const values = mergeLayers(layers);
  const { issues, notChecked } = sortOutcomes(runRules({ ...check, version: check.version, values, isExcused }));

  const unknownKeys = issues.filter(({ rule }) => KEY_RULES.includes(rule)).map(({ path }) => stepsOf(path));

  // Of a chart with keys of its own, only what it renders is certain; `checkRendered` judges that.
  const isGuess = customChart && isKnown(plugin);
  const isOwnKey = (issue: Issue): boolean => dig(values, stepsOf(issue.path)[0] ?? '') !== undefined;
  const placed = (isGuess ? issues.filter(isOwnKey) : issues).map((issue, index): Finding => {
    const finding = findingOf(issue);
    const place = placeOf(
      { layers, unknownKeys, withLine: index < MOST_SOURCE_LINES },
      stepsOf(issue.path),
      !KEY_RULES.includes(issue.rule),
    );
    return { ...finding, ...place, ...(isGuess && finding.severity === 'error' && { severity: 'warning' }) };
  });
  const findings = [...layers.flatMap((layer) => layer.findings ?? []), ...placed];
  return { findings: applyWaivers(findings, profile, rules), notChecked: isGuess ? [] : notChecked };
}
