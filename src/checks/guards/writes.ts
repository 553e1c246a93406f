import { compareVersions } from '../../common/versions.ts';
import { Kinds, LEASE, RECORD } from '../../manifests/kinds.ts';
import { findObject, isPlaceholder } from '../../manifests/objects.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import { noteOn } from '../../manifests/revisions.ts';
import type { KubeObject, ObjectRef } from '../../model/index.ts';
import type { Context } from '../context.ts';

/** Whether Helm has anything to do. */
export function changesRelease({ request, state: { running, live }, rendered }: Context): boolean {
  if (!running || running.record?.unsynced || !isSameRelease(running, rendered) || running.latest.status !== 'deployed')
    return true;
  // A finished Job may have been cleared away; anything else that is gone, Helm puts back.
  const intact = live.entries.every((entry) => !entry.applied || entry.ref.kind === 'Job' || entry.live);
  return (
    !intact ||
    noteOn(running.latest)?.fingerprint !== rendered.fingerprint ||
    request.policy.allow.includes('manual-edit')
  );
}

/** A CRD that exists is replaced only by a real one, from a chart that is new to this cluster and not older. */
export function crdsToWrite(context: Context): KubeObject[] {
  const { request, state, rendered } = context;
  const [from, to] = [state.running?.version, rendered.chosen.version];
  const goesBack = request.mode === 'rollback' || (from && to && compareVersions(to, from) < 0);
  const replaces = !goesBack && changesRelease(context) && (!rendered.chosen.kept || request.crdsChart !== undefined);
  return rendered.crds.filter(
    (crd) => !findObject(state.live.crds, crd.kind, crd.metadata.name) || (replaces && !isPlaceholder(crd)),
  );
}

export function hasWrites(context: Context): boolean {
  return changesRelease(context) || crdsToWrite(context).length > 0;
}

/** The number of the revision that Helm will make. */
export function nextRevision({ state, rendered }: Context): number {
  const history = state.running ?? state.inventory.releases.find((each) => isSameRelease(each, rendered));
  return (history?.latest.number ?? 0) + 1;
}

/** The kinds that the run writes, each with its verbs. */
export function neededAccess(context: Context): [Omit<ObjectRef, 'name'>, string[]][] {
  const { state } = context;
  const { namespace } = context.rendered;
  const hasNamespace = state.snapshot.namespaces.some(({ metadata }) => metadata.name === namespace);
  return [
    [LEASE, ['create', 'patch', 'delete']],
    [RECORD, ['create', 'patch']],
    [{ ...Kinds.secret, namespace }, ['create', 'update']],
    [Kinds.namespace, hasNamespace ? [] : ['create']],
    [Kinds.crd, crdsToWrite(context).length > 0 ? ['create', 'patch'] : []],
    [Kinds.node, ['watch']],
    ...state.live.entries.map(({ ref, live, wanted }): [ObjectRef, string[]] => [
      ref,
      [wanted ? (live ? 'patch' : 'create') : 'delete'],
    ]),
  ];
}
