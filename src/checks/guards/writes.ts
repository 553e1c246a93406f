import { compareVersions } from '../../common/versions.ts';
import { Kinds, LEASE, RECORD } from '../../manifests/kinds.ts';
import { findObject, isCustomResource, isPlaceholder } from '../../manifests/objects.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import { isCompanion, noteOn } from '../../manifests/revisions.ts';
import type { Drift, KubeObject, ObjectRef, ReleaseObject } from '../../model/index.ts';
import type { Context } from '../context.ts';

/** Whether Helm has anything to do. */
export function changesRelease(context: Context): boolean {
  const [{ running, live }, { rendered }] = [context.state, context];
  if (!running || !isSameRelease(running, rendered) || running.latest.status !== 'deployed') return true;
  if (context.request.companion && !isCompanion(running.latest)) return true;
  if (running.record?.unsynced || running.record?.state === 'uninstalling') return true;
  // A finished Job may have been cleared away; anything else that is gone, Helm puts back.
  const isGone = ({ applied, ref, live }: ReleaseObject): boolean => Boolean(applied && ref.kind !== 'Job' && !live);
  const needsWork = (entry: ReleaseObject): boolean =>
    isGone(entry) || isBeingDeleted(entry) || driftToRepair(context, entry).length > 0;
  return live.entries.some(needsWork) || noteOn(running.latest)?.fingerprint !== rendered.fingerprint;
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
  return changesRelease(context) || crdsToWrite(context).length > 0 || liftedGuard(context) !== undefined;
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

/** A custom resource that the release needs, and that only its finalizers still hold. */
export function isBeingDeleted({ ref, live, wanted }: ReleaseObject): boolean {
  return Boolean(wanted && live?.metadata.deletionTimestamp && isCustomResource(ref));
}

export function repairsDrift({ request }: Context): boolean {
  return request.policy.allow.includes('manual-edit');
}

/** What a failed revision left is always removed; what a person did, only when asked. */
export function driftToRepair(context: Context, { drift = [], wanted }: ReleaseObject): Drift[] {
  return wanted ? drift.filter(({ leftBy }) => leftBy || repairsDrift(context)) : [];
}

/** The value that lifts the bundled chart's own guard, where a killed run has left it in the release. */
export function liftedGuard({ state: { running }, rendered }: Context): string | undefined {
  const key = rendered.plugin.lifecycle.override?.key;
  return key && running && noteOn(running.current) && running.stored.config?.[key] && !rendered.values.merged[key]
    ? key
    : undefined;
}
