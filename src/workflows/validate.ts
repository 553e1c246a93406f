import { subjectOf } from '../checks/engine.ts';
import type { RuleOptions } from '../checks/policy.ts';
import { checkValues } from '../checks/values.ts';
import { resolveVersion } from '../checks/version.ts';
import { distinctValues } from '../common/collections.ts';
import { CnistrapError, ExitCode } from '../common/errors.ts';
import { joinVerdicts, passes } from '../common/verdicts.ts';
import type { Finding, Verdict } from '../model/findings.ts';
import type { ProfileSource } from '../model/profile.ts';
import type { ClusterFacts } from '../model/snapshot.ts';
import { isKnown } from '../patch/roles.ts';
import { pluginNamed } from '../plugins/registry.ts';
import { defaultLayers } from '../release/defaults.ts';
import { pluginOfValues } from '../release/plugin-of-values.ts';
import { mergeLayers, type ValuesLayer } from '../values/layers.ts';

/** Values that are checked together. */
export interface ValuesSet {
  name: string;
  /** Throws bad input when a file cannot be read. */
  read(): { layers: ValuesLayer[]; rules: RuleOptions; profile?: string; version?: string };
}

export interface ValidateOptions {
  profiles: ProfileSource;
  facts: ClusterFacts;
  strict?: boolean;
  noProfileDefaults?: boolean;
}

export interface Checked {
  name: string;
  ok: boolean;
  /** Absent, like the rest, when the values could not be read. */
  profile?: string;
  version?: string;
  /** Where pods get their addresses; given when one set was checked, and passed. */
  podRanges?: string[];
}

export interface Validation extends Verdict {
  ok: boolean;
  checked: Checked[];
}

async function validateSet(
  set: ValuesSet,
  options: ValidateOptions,
  isAlone: boolean,
): Promise<Verdict & { checked: Checked }> {
  const { facts, noProfileDefaults, strict } = options;
  const { layers: userLayers, rules, ...named } = set.read();
  const profile = await options.profiles.load(named.profile ?? pluginOfValues(mergeLayers(userLayers)).name);
  const plugin = pluginNamed(profile.plugin);
  const { version, ...ofVersion } = resolveVersion({ plugin, profile, requested: named.version, rules });
  const defaults = defaultLayers({ plugin, profile, version, userLayers, facts, noProfileDefaults });
  const layers = [...defaults.layers, ...userLayers, ...defaults.above];
  const verdict = joinVerdicts(ofVersion, checkValues({ plugin, profile, version, layers, facts, rules }));

  const { configuration } = plugin;
  const ok = passes(verdict, strict);
  // Text that is no range could be anything, so only ranges that passed are shown.
  const ranges =
    ok && isAlone
      ? configuration.podRanges(subjectOf({ plugin, profile, version, facts, values: mergeLayers(layers) }))
      : undefined;
  const podRanges = ranges?.filter(({ idle }) => !idle).map(({ cidr }) => cidr);
  if (!isKnown(plugin)) verdict.notChecked.push({ rule: 'unknown-key', reason: "the chart's keys are not known" });
  return { ...verdict, checked: { name: set.name, ok, profile: profile.name, version, podRanges } };
}

/** Checks each set by itself. One that cannot be read is reported with the rest. */
export async function validate(sets: readonly ValuesSet[], options: ValidateOptions): Promise<Validation> {
  const results: (Verdict & { checked: Checked })[] = [];
  for (const set of sets) {
    const result = await validateSet(set, options, sets.length === 1).catch((error: unknown) => {
      if (!(error instanceof CnistrapError) || error.exitCode !== ExitCode.badInput) throw error;
      return { findings: [error.finding], notChecked: [], checked: { name: set.name, ok: false } };
    });
    const attributed = (finding: Finding): Finding =>
      finding.file || sets.length === 1 ? finding : { ...finding, file: set.name };
    results.push({ ...result, findings: result.findings.map(attributed) });
  }
  const checked = results.map((result) => result.checked);
  const findings = distinctValues(results.flatMap((result) => result.findings));
  const notChecked = distinctValues(results.flatMap((result) => result.notChecked));
  return { ok: checked.every(({ ok }) => ok), findings, notChecked, checked };
}
