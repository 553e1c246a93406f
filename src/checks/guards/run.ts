import { notReadable } from '../../common/verdicts.ts';
import { Kinds } from '../../manifests/kinds.ts';
import type { Draft, NotChecked, Problem } from '../../model/index.ts';
import { workloadsOf } from '../../patch/roles.ts';
import type { Context } from '../context.ts';
import { otherControllers } from './controllers.ts';
import { crdModeChange, missingCrds } from './crds.ts';
import { dependencies } from './dependencies.ts';
import { droppedRenderer, droppedValues, lostRecord, manualEdits } from './forgotten.ts';
import { collisions, pluginChange, roleChange, secondRelease, selectorChanges, unfinishedRelease } from './identity.ts';
import { lostVersions, networkState, unreadState } from './state.ts';
import { versionMove } from './versions.ts';
import { changesRelease, hasWrites } from './writes.ts';

const OF_CHANGE = [
  versionMove,
  unreadState,
  dependencies,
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
  const identity = [roleChange, pluginChange, secondRelease, collisions]
    .map((guard) => guard(context))
    .find((found) => found.length > 0);
  const crdMode = hasWrites(context) ? crdModeChange(context) : [];
  return [
    ...otherControllers(state.running ?? rendered, live, state.live.controllers),
    ...(crdMode.length > 0 ? crdMode : missingCrds(context)),
    ...(identity ??
      [unfinishedRelease, lostRecord, ...(changesRelease(context) ? OF_CHANGE : [])].flatMap((guard) =>
        guard(context),
      )),
  ];
}

/** A plan writes nothing, so it needs no right to, and says what its user may not see. */
export function guardsOfPlan(context: Context, missingRights: readonly Problem[]): Draft {
  const { inventory, live } = context.state;
  const isBlind = inventory.unread.includes(Kinds.secret.kind);
  const mayWrite = missingRights.length === 0 && hasWrites(context);
  const findings = isBlind ? [] : runGuards(context).filter(({ rule }) => mayWrite || rule !== 'state-unreadable');
  const noRelease: NotChecked[] = isBlind
    ? [
        {
          rule: 'values-dropped',
          reason:
            "this user may not read Helm's Secrets, so nothing was compared with the running release and no guard ran",
        },
      ]
    : [];
  return {
    findings: [...findings, ...missingRights.map((each): Problem => ({ ...each, severity: 'info' }))],
    notChecked: [...noRelease, ...notReadable('drift', live.unread)],
  };
}
