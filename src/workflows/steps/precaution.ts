import type { Change } from '../../change/change.ts';
import { isStaged, openChange } from '../../change/live.ts';
import { transitionOf } from '../../change/transition.ts';
import { changesRelease } from '../../change/writes.ts';
import type { Precaution } from '../../model/index.ts';
import { beginPrecaution, endPrecaution } from '../rollout/precaution.ts';
import type { ChangeStep } from './step.ts';

const REACH = 'every node at once';

function due(change: Change): Precaution | undefined {
  const { precaution } = change.rendered.plugin.staging ?? {};
  return isStaged(change) && changesRelease(change) && precaution?.isDue(transitionOf(change)) ? precaution : undefined;
}

export const takePrecaution: ChangeStep = {
  plan(change) {
    const { does } = due(change) ?? {};
    return does !== undefined && { name: 'precaution', does, reach: REACH, undo: 'It is dropped at the end' };
  },
  apply: ({ rendered }, { cluster, runtime }) => beginPrecaution(rendered.plugin, cluster, runtime),
};

export const dropPrecaution: ChangeStep = {
  plan(change) {
    const mayBeLeft = isStaged(change) && openChange(change.state) && change.rendered.plugin.staging?.precaution;
    return (
      (due(change) || mayBeLeft) && { name: 'precaution', does: 'Drop any precaution of the change', reach: REACH }
    );
  },
  apply: ({ rendered }, { cluster, runtime }) => endPrecaution(rendered.plugin, cluster, runtime),
};
