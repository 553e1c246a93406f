import { redact, secretTexts } from '../common/secrets.ts';
import { leavesOf } from '../manifests/merge-patch.ts';
import type { Chart, HelmValues } from '../model/helm.ts';
import type { DetectedValue } from '../model/record.ts';
import type { Values } from '../model/values.ts';
import { pluginNamed } from '../plugins/registry.ts';
import { integerFlags, layerOf, mergeLayers, type ValuesLayer } from '../values/layers.ts';
import { readValues } from '../values/read.ts';
import { spellKey } from '../values/set-flags.ts';
import { writeValues } from '../values/write.ts';
import type { Situation } from '../workflows/prepare/intent.ts';
import { defaultLayers } from './defaults.ts';

export interface ChosenValues {
  /** Lowest first. */
  layers: ValuesLayer[];
  merged: Values;
  chartDefaults: Values;
  taken: DetectedValue[];
  /** Where the values that lie under the user's came from, if from the cluster. */
  reusedFrom?: string;
  flags: string[];
}

/** Helm's record does not say which numbers came from `--set`, and only those print without an exponent. */
function largeIntegers(values: Values): string[] {
  return leavesOf(values)
    .filter(({ value }) => Number.isSafeInteger(value) && Math.abs(value as number) >= 1_000_000)
    .map(({ path, value }) => `${spellKey(path)}=${value}`);
}

/** The whole set of values that Helm is given, on every run. */
export function chooseValues({ request, intent, survey: { running }, facts }: Situation, chart: Chart): ChosenValues {
  const { profile, version, existing } = intent;
  const reuse =
    request.mode === 'adopt' || request.mode === 'rollback' || request.reuseValues || request.layers.length === 0;
  const reused = reuse ? existing : undefined;
  const recorded = running?.record?.taken ?? [];
  const given = [...(reused ? [layerOf(reused.origin, reused.values)] : []), ...request.layers];

  // A release that is kept as it is must not pick up a newer cnistrap's defaults.
  const newProfile = request.profile !== undefined && request.profile.name !== running?.record?.profile;
  const noProfileDefaults = request.noProfileDefaults || (reused !== undefined && !newProfile);
  const plugin = pluginNamed(profile.plugin);
  const fresh = defaultLayers({
    plugin,
    profile,
    version,
    userLayers: given,
    facts,
    noProfileDefaults,
    earlier: recorded,
  });
  // Nothing new is taken for a network that runs: a pool made from the pod range would replace the one that it has.
  const unwanted = existing ? fresh.taken.filter((each) => !recorded.includes(each)).map(({ what }) => what) : [];
  const layers = [...fresh.layers, ...given, ...fresh.above].filter(({ origin }) => !unwanted.includes(origin));
  const merged = mergeLayers(layers);
  return {
    layers,
    merged,
    chartDefaults: readValues(`the values.yaml of ${chart.name}`, chart.defaultValues).values,
    taken: existing ? recorded : fresh.taken,
    reusedFrom: reused?.origin,
    flags: reused ? largeIntegers(merged) : integerFlags(layers),
  };
}

export function forHelm(values: Values, flags: string[]): HelmValues {
  return {
    text: writeValues(values),
    flags,
    hideSecrets: (text) => redact(text, secretTexts(values)),
  };
}
