import { isDeepStrictEqual } from 'node:util';
import { dig, isMapping } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import { someOf } from '../../common/text.ts';
import { atLeast } from '../../common/versions.ts';
import { fieldAt, formatField } from '../../manifests/fields.ts';
import { RECORD } from '../../manifests/kinds.ts';
import { extendsValue, leavesOf } from '../../manifests/merge-patch.ts';
import { idOf } from '../../manifests/objects.ts';
import type { Drift, PathStep, Problem } from '../../model/index.ts';
import type { Context } from '../context.ts';
import { isEstablished, predicted } from './state.ts';
import { changesRelease, repairsDrift } from './writes.ts';

/** An explicit null, or another type, on the way to a key is a decision about that key. */
function decides(values: unknown, [step, ...rest]: readonly PathStep[]): boolean {
  if (step === undefined || !isMapping(values)) return values !== undefined;
  return decides(dig(values, step), rest);
}

/** Settings of the running release that this run's values no longer mention: usually a forgotten file. */
export function droppedValues(context: Context): Problem[] {
  const [{ running }, { plugin, values }] = [context.state, context.rendered];
  if (running?.plugin !== plugin || context.request.mode === 'rollback' || !isEstablished(context)) return [];
  const { version } = context.rendered.chosen;
  const removed = plugin.configuration.movedKeys.filter(({ since }) => !version || atLeast(version, since));
  const expected = [plugin.lifecycle.override?.key, ...removed.map(({ from }) => from)];
  const isDropped = ({ path, value }: { path: PathStep[]; value: unknown }): boolean => {
    const next = dig(values.merged, ...path);
    if (decides(values.given, path) || isDeepStrictEqual(next ?? null, value)) return false;
    // A default may follow its profile, but never takes the place of what a person gave.
    return !values.defaultedBefore.includes(formatPath(path)) || !decides(values.merged, path);
  };
  const dropped = leavesOf(running.stored.config ?? {})
    .filter(isDropped)
    .map(({ path }) => formatPath(path))
    .filter((path) => !expected.some((key) => path === key || path.startsWith(`${key}.`)));
  if (dropped.length === 0) return [];
  const message = `The running release sets ${someOf(dropped, 10)}, which these values would reset.`;
  return [
    { rule: 'values-dropped', path: dropped[0], message, hint: 'Pass the earlier values too, or add --reuse-values.' },
  ];
}

export function droppedRenderer({ request, state: { running } }: Context): Problem[] {
  if (!running?.record?.userRenderer || request.userRenderer) return [];
  const message = 'The running release went through a --post-renderer of yours, whose changes this run would undo.';
  return [{ rule: 'values-dropped', message, hint: 'Give it again.' }];
}

/** Fields that someone changed in the cluster, and that this run would write over. */
export function manualEdits(context: Context): Problem[] {
  return context.state.live.entries.flatMap((entry) => {
    const { id, applied, live, wanted, drift = [] } = entry;
    const after = predicted(context, entry);
    const isOverwritten = ({ path, leftBy }: Drift): boolean => {
      const [before, now, then] = [applied, live, after].map((object) => fieldAt(object, path));
      // Helm leaves alone what neither revision has, unless it is part of a value that can only be replaced.
      const staysOut = before === undefined && then === undefined && !repairsDrift(context);
      return !leftBy && now !== undefined && !staysOut && (then === undefined || !extendsValue(now, then));
    };
    return (wanted ? drift : []).filter(isOverwritten).map(({ path, by = 'someone' }): Problem => {
      const message = `${formatField(path)} of ${id} was changed by ${by}, and this run would overwrite it.`;
      return { rule: 'manual-edit', object: id, message, hint: 'Put that change into the values.' };
    });
  });
}

/** A release of an older cnistrap says nothing of its profile, targets and post-renderer without the record. */
export function lostRecord(context: Context): Problem[] {
  const { request, state } = context;
  if (!state.running?.isRecordLost || (request.profile && !changesRelease(context))) return [];
  const message =
    'The hand-over record is lost or damaged, and with it the profile, targets and post-renderer of this release.';
  const hint =
    'Run install with the --profile, --target and --post-renderer that it had: a run that changes nothing writes the record again.';
  return [{ rule: 'record-lost', object: idOf(RECORD), message, hint }];
}
