import type { Problem } from '../../model/index.ts';
import { workloadsOf } from '../../patch/roles.ts';
import type { Context } from '../context.ts';
import { otherControllers } from './controllers.ts';
import { missingCrds } from './crds.ts';
import { droppedRenderer, droppedValues, manualEdits } from './forgotten.ts';
import { collisions, pluginChange, secondRelease, selectorChanges, unfinishedRelease } from './identity.ts';
import { lostVersions, networkState, removals } from './state.ts';
import { versionMove } from './versions.ts';
import { changesRelease } from './writes.ts';

const OF_CHANGE = [
  versionMove,
  removals,
  lostVersions,
  networkState,
  selectorChanges,
  droppedRenderer,
  droppedValues,
  manualEdits,
];

/** Everything that could cost this cluster its network, or the release its identity. */
export function runGuards(context: Context): Problem[] {
  const { state, rendered } = context;
  const live = [
    ...workloadsOf(state.inventory, [rendered.plugin]),
    ...state.live.entries.flatMap((entry) => entry.live ?? []),
  ];
  // With the wrong release in view, every other comparison would only add noise.
  const identity = [pluginChange, secondRelease, collisions]
    .map((guard) => guard(context))
    .find((found) => found.length > 0);
  return [
    ...otherControllers(state.running ?? rendered, live, state.live.controllers),
    ...missingCrds(context),
    ...(identity ??
      [unfinishedRelease, ...(changesRelease(context) ? OF_CHANGE : [])].flatMap((guard) => guard(context))),
  ];
}
