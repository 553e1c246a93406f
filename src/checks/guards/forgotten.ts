import { dig, isMapping } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import { someOf } from '../../common/text.ts';
import { extendsValue, leavesOf } from '../../manifests/merge-patch.ts';
import { isCustomResource } from '../../manifests/objects.ts';
import type { KubeObject, PathStep, Problem } from '../../model/index.ts';
import type { Context } from '../context.ts';
import { isEstablished } from './state.ts';

const MACHINERY =
  /^(helm|cnistrap|kube-(controller-manager|apiserver)|clusterrole-aggregation-controller|before-first-apply)/;

/** An explicit null, or another type, on the way to a key is a decision about that key. */
function decides(values: unknown, [step, ...rest]: readonly PathStep[]): boolean {
  if (step === undefined || !isMapping(values)) return values !== undefined;
  return decides(dig(values, step), rest);
}

/** Settings of the running release that this run's values no longer mention: usually a forgotten file. */
export function droppedValues(context: Context): Problem[] {
  const { request } = context;
  const { running } = context.state;
  const { plugin, values } = context.rendered;
  if (running?.plugin !== plugin || request.mode === 'rollback' || !isEstablished(context)) return [];
  const expected = [plugin.lifecycle.override?.key, ...plugin.configuration.movedKeys.map(({ from }) => from)];
  const dropped = leavesOf(running.stored.config ?? {})
    .filter(({ path }) => !decides(values.merged, path))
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

function personWhoSet(
  { metadata }: KubeObject,
  path: readonly PathStep[],
  ownManager: string | undefined,
): string | undefined {
  const fields = path.map((step) => `f:${step}`);
  const owns = (tree: unknown): boolean =>
    // An atomic value is listed as its own key with nothing below it.
    fields.some((_, depth) => {
      const listed = dig(tree, ...fields.slice(0, depth + 1));
      return isMapping(listed) && (depth === fields.length - 1 || Object.keys(listed).length === 0);
    });
  return metadata.managedFields?.find(
    ({ manager = '', fieldsV1 }) => manager !== ownManager && !MACHINERY.test(manager) && owns(fieldsV1),
  )?.manager;
}

/** Fields that someone changed in the cluster, and that Helm would write over. */
export function manualEdits({ state, rendered }: Context): Problem[] {
  return state.live.entries.flatMap(({ id, ref, applied, live, wanted }) => {
    if (!applied || !live || !wanted) return [];
    const paths = new Map([...leavesOf(applied), ...leavesOf(wanted)].map(({ path }) => [formatPath(path), path]));
    return [...paths].flatMap(([spelled, path]): Problem[] => {
      const [before, now, after] = [applied, live, wanted].map((object) => dig(object, ...path));
      // Helm sends a custom resource only what differs between revisions; anything else it compares with the cluster.
      const written = !isCustomResource(ref) || JSON.stringify(before) !== JSON.stringify(after);
      const untouched = before === undefined ? now === undefined : extendsValue(now, before);
      const agreed = after !== undefined && extendsValue(now, after);
      if (!written || untouched || agreed || now === undefined || path[0] === 'status') return [];
      const person = personWhoSet(live, path, rendered.plugin.lifecycle.manager);
      if (!person) return [];
      const message = `${spelled} of ${id} was changed by ${person}, and this run would overwrite it.`;
      return [{ rule: 'manual-edit', object: id, message, hint: 'Put that change into the values.' }];
    });
  });
}
