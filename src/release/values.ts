import type { ClusterState, Request } from '../checks/context.ts';
import type { Criteria } from '../checks/engine.ts';
import { redact, secretTexts } from '../common/secrets.ts';
import { leavesOf } from '../manifests/merge-patch.ts';
import type { HelmValues, Plugin, Values } from '../model/index.ts';
import { type ChosenValues, integerFlags, layerOf, mergeLayers, type ValuesLayer } from '../values/layers.ts';
import { spellKey } from '../values/set-flags.ts';
import { writeValues } from '../values/write.ts';
import { continued } from './choice.ts';
import { defaultLayers } from './defaults.ts';

/** Helm's record does not say which numbers came from `--set`, and only those print without an exponent. */
function largeIntegers(values: Values): string[] {
  return leavesOf(values)
    .filter(({ value }) => Number.isSafeInteger(value) && Math.abs(value as number) >= 1_000_000)
    .map(({ path, value }) => `${spellKey(path)}=${value}`);
}

/** The values that run now, or that a rollback returns to. */
function existingValues(state: ClusterState, plugin: Plugin): ValuesLayer | undefined {
  const { running, unmanaged, rollback } = state;
  if (!running) return unmanaged && layerOf('the running installation', unmanaged.values);
  if (!continued(state, plugin)) return undefined;
  const { revision, stored } = rollback ?? { revision: running.current, stored: running.stored };
  // A guard that was lifted for one run is not lifted for the next.
  const values = Object.entries(stored.config ?? {}).filter(([key]) => key !== running.plugin.lifecycle.override?.key);
  return layerOf(`revision ${revision.number} of release ${running.release}`, Object.fromEntries(values));
}

/** The whole set of values that Helm is given, on every run. */
export function chooseValues(request: Request, state: ClusterState, plugin: Plugin, criteria: Criteria): ChosenValues {
  const { record } = state.running ?? {};
  const existing = existingValues(state, plugin);
  const reuses =
    request.mode === 'adopt' || request.mode === 'rollback' || request.reuseValues || request.layers.length === 0;
  const reused = reuses ? existing : undefined;
  const earlier = existing && (record?.taken ?? []);
  // A release that is kept as it is must not pick up a newer cnistrap's defaults.
  const isNewProfile = request.profile !== undefined && request.profile.name !== record?.profile;
  const { layers, taken } = defaultLayers(criteria, {
    userLayers: [...(reused ? [reused] : []), ...request.layers],
    noProfileDefaults: request.noProfileDefaults || (reused !== undefined && !isNewProfile),
    earlier,
  });
  const merged = mergeLayers(layers);
  const flags = reused ? largeIntegers(merged) : integerFlags(layers);
  return {
    layers,
    merged,
    flags,
    chartDefaults: criteria.chart?.defaults ?? {},
    taken: earlier ?? taken,
    reusedFrom: reused?.origin,
  };
}

export function forHelm(values: Values, flags: string[]): HelmValues {
  return { text: writeValues(values), flags, hideSecrets: (text) => redact(text, secretTexts(values)) };
}
