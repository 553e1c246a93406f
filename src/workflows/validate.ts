import type { Request } from '../checks/context.ts';
import { ruleInputOf } from '../checks/engine.ts';
import { applyPolicy, withWaivers } from '../checks/policy.ts';
import { checkValues } from '../checks/values.ts';
import { type RequestedVersion, resolveVersion } from '../checks/version.ts';
import { distinctValues } from '../common/collections.ts';
import { CnistrapError, ExitCode } from '../common/errors.ts';
import { joinVerdicts, passes } from '../common/verdicts.ts';
import type { ClusterFacts, Finding, Policy, Problem, ProfileSource, Verdict } from '../model/index.ts';
import { isKnown } from '../patch/roles.ts';
import { pluginNamed } from '../plugins/registry.ts';
import { builtInProfile } from '../profiles/names.ts';
import { defaultLayers } from '../release/defaults.ts';
import { pluginOfValues } from '../release/plugin-of-values.ts';
import { mergeLayers, type ValuesLayer } from '../values/layers.ts';
import type { Prepared } from './prepare.ts';

/** Values that are checked together. */
export interface ValuesSet {
  name: string;
  /** Throws bad input when a file cannot be read. */
  read(): { layers: ValuesLayer[]; policy: Policy; profile?: string; version?: RequestedVersion };
}

export interface ValidateOptions {
  profiles: ProfileSource;
  facts: ClusterFacts;
  noProfileDefaults?: boolean;
  /** Checks against a chart, as `plan` does on a snapshot. */
  withChart?(request: Pick<Request, 'layers' | 'policy' | 'profile' | 'version'>): Promise<Prepared>;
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
  const { facts, noProfileDefaults, profiles, withChart } = options;
  const { layers: userLayers, policy, version: requested, profile: name } = set.read();
  const named = name === undefined ? undefined : await profiles.load(name);
  const prepared = await withChart?.({ layers: userLayers, policy, profile: named, version: requested });
  const profile =
    prepared?.target.profile ?? named ?? builtInProfile(pluginOfValues(mergeLayers(userLayers)).name, profiles.builtIn);
  const plugin = pluginNamed(profile.plugin);
  const { version, findings } = prepared
    ? { ...prepared.target, findings: [] }
    : resolveVersion(plugin, profile, requested);
  const criteria = { plugin, profile, version, facts };
  const { layers } = defaultLayers(criteria, { userLayers, noProfileDefaults });
  const verdict = prepared
    ? joinVerdicts(prepared)
    : applyPolicy(
        joinVerdicts<Problem>({ findings }, checkValues(criteria, layers)),
        withWaivers(policy, profile.waivers),
      );

  const ok = passes(verdict, policy.strict);
  // Text that is no CIDR could be anything, so only those that passed are shown.
  const ranges = ok && isAlone ? plugin.configuration.podRanges(ruleInputOf(criteria, mergeLayers(layers))) : undefined;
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
      finding.file || finding.rule === 'waiver-unknown' || sets.length === 1 ? finding : { ...finding, file: set.name };
    results.push({ ...result, findings: result.findings.map(attributed) });
  }
  const checked = results.map((result) => result.checked);
  const findings = distinctValues(results.flatMap((result) => result.findings));
  const notChecked = distinctValues(results.flatMap((result) => result.notChecked));
  return { ok: checked.every(({ ok }) => ok), findings, notChecked, checked };
}
