import { isDeepStrictEqual } from 'node:util';
import { dig } from '../../common/data.ts';
import { someOf } from '../../common/text.ts';
import { idOf } from '../../manifests/objects.ts';
import { describeRelease, isSameRelease, releaseOwning } from '../../manifests/ownership.ts';
import { isPending, MOVED_FROM, noteOn } from '../../manifests/revisions.ts';
import type { Finding } from '../../model/findings.ts';
import { genericPlugin } from '../../plugins/registry.ts';
import { workloadsOf } from '../../workflows/release/running.ts';
import { overrideHint } from '../policy.ts';
import type { ProposedChange } from './change.ts';

const error = (finding: Omit<Finding, 'severity'>): Finding[] => [{ ...finding, severity: 'error' }];

export function pluginChange({ survey: { running }, plugin, chosen }: ProposedChange): Finding[] {
  if (!running) return [];
  const otherChart = plugin === genericPlugin && chosen.chart.name !== running.stored.chart.metadata.name;
  if (plugin === running.plugin && !otherChart) return [];
  return error({
    rule: 'plugin-changed',
    message: `This cluster's network is the chart ${running.stored.chart.metadata.name} (${describeRelease(running)}); the chart ${chosen.chart.name} is another plugin.`,
    hint: 'One plugin cannot be upgraded into another. Run `cnistrap uninstall`, clean the nodes, then install.',
  });
}

export function secondRelease(change: ProposedChange): Finding[] {
  const { survey, request, plugin } = change;
  const { running, inventory } = survey;
  if (!running) {
    const [elsewhere] = workloadsOf(inventory, plugin).filter(
      ({ metadata }) => metadata.namespace !== change.namespace,
    );
    if (!elsewhere || change.entries.some(({ id }) => id === idOf(elsewhere))) return [];
    const hint = 'Take it over with `cnistrap adopt`, in the namespace where it is.';
    return error({
      rule: 'release-conflict',
      object: idOf(elsewhere),
      message: `${plugin.title} already runs as ${idOf(elsewhere)}.`,
      hint,
    });
  }
  if (isSameRelease(running, change) || plugin !== running.plugin) return [];
  const occupant = inventory.releases.find((each) => isSameRelease(each, change));
  const occupied = occupant !== undefined && occupant.latest.labels[MOVED_FROM] !== running.release;
  if (request.mode === 'adopt' && running.namespace === change.namespace && !occupied) return [];
  return error({
    rule: 'release-conflict',
    message: occupied
      ? `There is another ${describeRelease(change)} already.`
      : `This cluster's network is ${describeRelease(running)}; ${describeRelease(change)} would be a second one.`,
    hint: 'Leave out --release and --namespace. `cnistrap adopt --release NAME` renames a release within its namespace.',
  });
}

/** Objects that exist and are not this release's. `adopt` takes over all but another release's. */
export function collisions(change: ProposedChange): Finding[] {
  const { request, survey, entries } = change;
  const foreign = entries.flatMap(({ id, ref, applied, live, wanted }) => {
    const owner = live && releaseOwning(live);
    // What the release already holds is its own, even if an operator has rewritten the marks.
    const ours = applied || [change, survey.running].some((name) => name && isSameRelease(owner, name));
    // The namespace is prepared, and marked, before Helm runs.
    const ownNamespace = ref.kind === 'Namespace' && ref.name === change.namespace && !owner;
    const otherRelease = survey.inventory.releases.find((each) => isSameRelease(owner, each));
    return live && wanted && !ours && !ownNamespace ? [{ id, otherRelease }] : [];
  });
  const blocking = foreign.filter(({ otherRelease }) => request.mode !== 'adopt' || otherRelease);
  if (blocking.length === 0) return [];
  const owner = blocking.find(({ otherRelease }) => otherRelease)?.otherRelease;
  return error({
    rule: 'release-conflict',
    object: blocking[0]?.id,
    message: `These objects exist and belong to ${owner ? describeRelease(owner) : 'no Helm release'}: ${someOf(
      blocking.map(({ id }) => id),
      50,
    )}.`,
    hint: owner
      ? `Act on that release: --release ${owner.release} --namespace ${owner.namespace}.`
      : 'Take them over with `cnistrap adopt` and the same arguments.',
  });
}

export function unfinishedRelease({ survey: { running }, changesRelease, now }: ProposedChange): Finding[] {
  if (!running) return [];
  const { latest, record } = running;
  if (latest.status === 'uninstalling' || record?.state === 'uninstalling') {
    const hint = 'Finish it with `cnistrap uninstall`, then install again.';
    return error({
      rule: 'uninstall-unfinished',
      message: `An uninstall of ${describeRelease(running)} was begun.`,
      hint,
    });
  }
  if (record?.paused && changesRelease) {
    const message = `The operator has been paused since ${record.paused.since}, and this run would change the release.`;
    return error({ rule: 'paused', message, hint: 'Run `cnistrap resume` first.' });
  }
  if (!isPending(latest) || noteOn(latest)) return [];
  const minutes = Math.max(0, Math.round((now - latest.writtenAt) / 60_000));
  return error({
    rule: 'release-pending',
    message: `Revision ${latest.number} of ${describeRelease(running)} has been ${latest.status} for ${minutes} min, and cnistrap did not start it.`,
    hint: `Make sure that no Helm is still running. ${overrideHint('release-pending')} That marks the revision as failed and touches no workload.`,
  });
}

/** Helm would fail halfway, and the only way on is to delete the workload. */
export function selectorChanges({ entries }: ProposedChange): Finding[] {
  return entries.flatMap(({ id, ref, live, wanted }) => {
    const [now, then] = [live, wanted].map((object) => dig(object, 'spec', 'selector', 'matchLabels'));
    if (ref.apiVersion !== 'apps/v1' || !now || !then || isDeepStrictEqual(now, then)) return [];
    const hint = 'Set the values, or keep the release name, that give it the labels it has now.';
    return error({
      rule: 'selector-changed',
      object: id,
      message: `The selector of ${id} would change, which Kubernetes forbids.`,
      hint,
    });
  });
}
