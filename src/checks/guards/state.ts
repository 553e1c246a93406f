import { dig, listAt, mappingsAt } from '../../common/data.ts';
import { someOf } from '../../common/text.ts';
import { patchBetween, patched } from '../../manifests/merge-patch.ts';
import { contentOf, findObject, idOf, isCrd, isCustomResource } from '../../manifests/objects.ts';
import type { KubeObject, NetworkSetting, Problem, ReleaseObject, Transition } from '../../model/index.ts';
import { isAgent } from '../../patch/roles.ts';
import type { Context } from '../context.ts';
import { withoutDrift } from '../drift.ts';
import { crdsToWrite, driftToRepair } from './writes.ts';

/** A first install that the operator rejected has nothing to lose, and fixing its values must stay easy. */
export function isEstablished({ state: { running, snapshot }, rendered }: Context): boolean {
  if (running?.record?.state !== 'rejected' || running.record.provenAt) return true;
  return snapshot.daemonSets.some((each) => isAgent(rendered, each) && dig(each, 'status', 'numberReady'));
}

const shown = ({ value }: NetworkSetting): string => [value ?? []].flat().join(', ') || 'unset';

function settingChange(before: NetworkSetting, after: NetworkSetting): Problem[] {
  const grown = [before.value].flat().every((each) => [after.value].flat().includes(each));
  if (before.change === 'fixed' ? grown : shown(before) === shown(after)) return [];
  const change = {
    path: after.path,
    message: `The ${before.what} would change from ${shown(before)} to ${shown(after)}.`,
  };
  if (before.change === 'fixed')
    return [
      { ...change, rule: 'setting-fixed', hint: `A running network cannot follow that: keep ${after.path} as it is.` },
    ];
  return [
    { ...change, rule: 'disruptive-change', hint: 'Traffic can be interrupted, and running pods may need a restart.' },
  ];
}

/** What the plugin knows that a running network cannot survive. */
export function networkState(context: Context): Problem[] {
  const [{ facts }, { entries, pluginState }] = [context.state, context.state.live];
  const { plugin, values, version } = context.rendered;
  const live = entries.flatMap((entry) => entry.live ?? []);
  const after = entries.flatMap((entry) => predicted(context, entry) ?? []);
  const transition: Transition = {
    before: [...live, ...pluginState],
    after,
    values: values.merged,
    version,
    facts,
    established: isEstablished(context),
  };
  const { settings, guard } = plugin.lifecycle;
  const [now = [], then = []] = transition.established
    ? [live, after].map((objects) => settings?.(objects, transition))
    : [];
  const changed = now.flatMap((setting) =>
    then.filter(({ what }) => what === setting.what).flatMap((next) => settingChange(setting, next)),
  );
  return [...changed, ...(guard?.(transition) ?? [])];
}

export function lostVersions(context: Context): Problem[] {
  const { entries, crds } = context.state.live;
  const apart = crdsToWrite(context).map((wanted) => ({
    wanted,
    live: findObject(crds, wanted.kind, wanted.metadata.name),
  }));
  return [...entries, ...apart].flatMap(({ live, wanted }): Problem[] => {
    if (!live || !wanted || !isCrd(wanted)) return [];
    const kept = mappingsAt(wanted, 'spec', 'versions').map(({ name }) => name);
    const lost = listAt(live, 'status', 'storedVersions').filter((name) => !kept.includes(name));
    const message = `${idOf(live)} has objects stored as ${lost.join(', ')}, which the new CRD lacks.`;
    const hint = 'Rewrite its objects in a version that stays, and take the old one out of status.storedVersions.';
    return lost.length > 0 ? [{ rule: 'crd-version-dropped', object: idOf(live), message, hint }] : [];
  });
}

/** What an object will be afterwards. Helm leaves in a custom resource whatever it did not write itself. */
export function predicted(context: Context, entry: ReleaseObject): KubeObject | undefined {
  const { ref, applied, live, wanted, assumed } = entry;
  if (!live || !wanted || !isCustomResource(ref)) return wanted;
  const byHelm = patched(live, patchBetween(contentOf(applied ?? wanted), contentOf(wanted)));
  const synced = assumed ? patched(byHelm, patchBetween(assumed, contentOf(wanted))) : byHelm;
  return withoutDrift(synced, driftToRepair(context, entry), wanted);
}

/** With no view of what it protects, a guard cannot let a change pass. */
export function unreadState({ state: { live } }: Context): Problem[] {
  if (live.unread.length === 0) return [];
  const message = `The guards cannot tell what this run would do to ${someOf(live.unread, 6)}, which could not be read.`;
  return [
    { rule: 'state-unreadable', message, hint: 'Check that the API server serves them to this user, and run again.' },
  ];
}
