import { dig, isMapping } from '../common/data.ts';
import { startsWith, stepsOf } from '../common/paths.ts';
import type { Issue } from '../model/configuration.ts';
import type { Finding, Verdict } from '../model/findings.ts';
import type { PathStep, Values } from '../model/values.ts';
import { isKnown } from '../patch/roles.ts';
import { layerGiving, mergeLayers, type ValuesLayer } from '../values/layers.ts';
import { type Check, findingOf, runRules, sortOutcomes } from './engine.ts';
import { applyWaivers } from './policy.ts';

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
  return path.length === 1 && layers.some(({ anchorKeys }) => anchorKeys?.has(path[0]));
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

export interface Placing {
  layers: readonly ValuesLayer[];
  /** Keys that nothing reads. Any of them may be a misspelt secret one, so their values are not shown. */
  unknownKeys: PathStep[][];
  withLine: boolean;
}

/** Where the value at a path was written; for a missing or default one, the nearest place to write it. */
export function placeOf(
  { layers, unknownKeys, withLine }: Placing,
  path: PathStep[],
  atValue: boolean,
): Partial<Finding> {
  const layer = layerGiving(layers, path);
  if (layer && !layer.source) return { origin: layer.origin };

  const origin = layer ? undefined : 'a default, as no value is given';
  const parentGiver = path.map((_, cut) => layerGiving(layers, path.slice(0, path.length - cut))).find(Boolean);
  const source = parentGiver?.source ?? layers.findLast((each) => each.source)?.source;
  const entry = source?.nearest(path);
  if (!source || !entry) return { file: source?.file, origin };

  const offset = layer && atValue ? (entry.scalar?.[0] ?? entry.key) : entry.key;
  const isDoubtful = (each: readonly PathStep[]): boolean => unknownKeys.some((key) => startsWith(each, key));
  const sourceLine = withLine ? source.lineAt(offset, isDoubtful) : undefined;
  return { ...source.position(offset), sourceLine, origin };
}
