import { isDeepStrictEqual } from 'node:util';
import { dig } from '../../common/data.ts';
import { someOf } from '../../common/text.ts';
import { idOf } from '../../manifests/objects.ts';
import { describeRelease, isSameRelease, releaseOwning } from '../../manifests/ownership.ts';
import { isCompanion, isPending, MOVED_FROM, noteOn, unfinishedRename } from '../../manifests/revisions.ts';
import type { ChosenChart, Plugin, Problem, Release } from '../../model/index.ts';
import { agentsAmong, isKnown, workloadsOf } from '../../patch/roles.ts';
import type { ClusterState, Context } from '../context.ts';
import { changesRelease } from './writes.ts';

export const UNINSTALL_HINT =
  'Finish it with `cnistrap uninstall`, or keep the network with `cnistrap install --allow uninstall-unfinished`.';

/** A release keeps its role, except that one with no agent may turn out to have been a companion all along. */
export function roleChange({ request, state: { running, inventory }, rendered }: Context): Problem[] {
  const occupant = inventory.releases.find(
    (each) => isSameRelease(each, rendered) && each.latest.status !== 'uninstalled',
  );
  if (!occupant || isCompanion(occupant.latest) === Boolean(request.companion)) return [];
  const name = describeRelease(occupant);
  if (!request.companion)
    return [{ rule: 'release-conflict', message: `The ${name} is a companion.`, hint: 'Add --companion.' }];
  const hasAgent =
    running &&
    (isKnown(running.plugin) ||
      running.record?.customProfile?.agent ||
      agentsAmong(running.objects, [running.plugin]).length > 0);
  const hint = 'Leave out --companion, or give the companion another name with --release.';
  return hasAgent ? [{ rule: 'release-conflict', message: `The ${name} is this cluster's pod network.`, hint }] : [];
}

export function pluginChange({ state, rendered }: Context): Problem[] {
  return otherPlugin(state, rendered.plugin, rendered.chosen);
}

export function otherPlugin({ running }: ClusterState, plugin: Plugin, chosen: ChosenChart): Problem[] {
  const name = running?.stored.chart.metadata.name;
  if (!running || (plugin === running.plugin && (isKnown(plugin) || chosen.chart.name === name))) return [];
  const message = `This cluster's network is the chart ${name} (${describeRelease(running)}); the chart ${chosen.chart.name} is another plugin.`;
  const hint = `One plugin cannot be upgraded into another. Run \`cnistrap uninstall\`, clean the nodes, then install.${
    isKnown(plugin) && isKnown(running.plugin)
      ? ''
      : ' If one of the two is not a pod network, install that one with --companion.'
  }`;
  return [{ rule: 'plugin-changed', message, hint }];
}

export function secondRelease({ request, state: { running, inventory, live }, rendered }: Context): Problem[] {
  const { plugin, namespace } = rendered;
  if (!running) {
    const object = workloadsOf(inventory, [plugin])
      .filter(({ metadata }) => metadata.namespace !== namespace)
      .map(idOf)[0];
    if (!object || live.entries.some(({ id }) => id === object)) return [];
    const hint = 'Take it over with `cnistrap adopt`, in the namespace where it is.';
    return [{ rule: 'release-conflict', object, message: `${plugin.title} already runs as ${object}.`, hint }];
  }
  if (isSameRelease(running, rendered) || plugin !== running.plugin) return [];
  const occupant = inventory.releases.find((each) => isSameRelease(each, rendered));
  const occupied = occupant !== undefined && occupant.latest.labels[MOVED_FROM] !== running.release;
  if (request.mode === 'adopt' && running.namespace === namespace && !occupied) return [];
  const message = occupied
    ? `There is another ${describeRelease(rendered)} already.`
    : `This cluster's network is ${describeRelease(running)}; ${describeRelease(rendered)} would be a second one.`;
  const hint =
    'Leave out --release and --namespace. `cnistrap adopt --release NAME` renames a release within its namespace.';
  return [{ rule: 'release-conflict', message, hint }];
}

/** Objects that exist and are not this release's. `adopt` takes over all but another release's. */
export function collisions({ request, state, rendered }: Context): Problem[] {
  const foreign = state.live.entries.flatMap(({ id, ref, applied, live, wanted }) => {
    const owner = live && releaseOwning(live);
    // What the release already holds is its own, even if an operator has rewritten the marks.
    const ours = applied || [rendered, state.running].some((name) => name && isSameRelease(owner, name));
    // The namespace is prepared, and marked, before Helm runs.
    const ownNamespace = ref.kind === 'Namespace' && ref.name === rendered.namespace && !owner;
    const otherRelease = state.inventory.releases.find((each) => isSameRelease(owner, each));
    return live && wanted && !ours && !ownNamespace ? [{ id, otherRelease }] : [];
  });
  const blocking = foreign.filter(({ otherRelease }) => request.mode !== 'adopt' || otherRelease);
  if (blocking.length === 0) return [];
  const owner = blocking.find(({ otherRelease }) => otherRelease)?.otherRelease;
  const ids = blocking.map(({ id }) => id);
  const message = `These objects exist and belong to ${owner ? describeRelease(owner) : 'no Helm release'}: ${someOf(ids, 50)}.`;
  const hint = owner
    ? `Act on that release: --release ${owner.release} --namespace ${owner.namespace}.`
    : 'Take them over with `cnistrap adopt` and the same arguments.';
  return [{ rule: 'release-conflict', object: ids[0], message, hint }];
}

export function renameToFinish({ from, to }: { from: Release; to: Release }): Problem {
  return {
    rule: 'release-conflict',
    message: `The renaming of ${describeRelease(from)} to ${to.release} was begun, and Helm lists both.`,
    hint: `Finish it with \`cnistrap adopt --release ${to.release} --yes\`.`,
  };
}

export function unfinishedRelease(context: Context): Problem[] {
  const { running, live, inventory } = context.state;
  if (!running) return [];
  const { latest, record } = running;
  if (latest.status === 'uninstalling' || record?.state === 'uninstalling') {
    const hint = UNINSTALL_HINT;
    return [{ rule: 'uninstall-unfinished', message: `An uninstall of ${describeRelease(running)} was begun.`, hint }];
  }
  const rename = unfinishedRename(inventory.releases, running);
  if (rename && !(context.request.mode === 'adopt' && isSameRelease(rename.to, context.rendered)))
    return [renameToFinish(rename)];
  if (record?.paused && changesRelease(context)) {
    const message = `The operator has been paused since ${record.paused.since}, and this run would change the release.`;
    return [{ rule: 'paused', message, hint: 'Run `cnistrap resume` first.' }];
  }
  if (!isPending(latest) || noteOn(latest)) return [];
  const minutes = Math.max(0, Math.round((live.readAt - latest.writtenAt) / 60_000));
  const message = `Revision ${latest.number} of ${describeRelease(running)} has been ${latest.status} for ${minutes} min, and cnistrap did not start it.`;
  const hint =
    'Make sure that no Helm is still running. Going ahead marks the revision as failed and touches no workload.';
  return [{ rule: 'release-pending', message, hint }];
}

/** Helm would fail halfway, and the only way on is to delete the workload. */
export function selectorChanges({ state }: Context): Problem[] {
  return state.live.entries.flatMap(({ id, ref, live, wanted }) => {
    const [now, then] = [live, wanted].map((object) => dig(object, 'spec', 'selector', 'matchLabels'));
    if (ref.apiVersion !== 'apps/v1' || !now || !then || isDeepStrictEqual(now, then)) return [];
    const hint = 'Set the values, or keep the release name, that give it the labels it has now.';
    const message = `The selector of ${id} would change, which Kubernetes forbids.`;
    return { rule: 'selector-changed', object: id, message, hint };
  });
}
