import type { ProposedChange } from '../../checks/guards/change.ts';
import { runGuards } from '../../checks/guards/run.ts';
import { isEstablished } from '../../checks/guards/state.ts';
import { compareVersions } from '../../common/versions.ts';
import { isHook, isPlaceholder } from '../../manifests/objects.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import { noteOn } from '../../manifests/revisions.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { Finding } from '../../model/findings.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Runtime } from '../../model/runtime.ts';
import { versionOfChart } from './chart.ts';
import type { RenderedRelease } from './deployment.ts';
import type { Situation } from './intent.ts';
import { type ReleaseObject, readEntries, readLiveCrds } from './live.ts';
import { readState } from './survey.ts';

export interface Comparison {
  entries: ReleaseObject[];
  /** Whether Helm has anything to do. */
  changesRelease: boolean;
  /** Whether the configuration that is being replaced was ever in force. */
  established: boolean;
  /** The CRDs to write. */
  crds: KubeObject[];
  findings: Finding[];
}

interface Proposal extends Situation {
  deployment: RenderedRelease;
}

function isUpToDate(
  { request, intent, survey: { running }, deployment }: Proposal,
  entries: readonly ReleaseObject[],
): boolean {
  if (!running || running.record?.unsynced || !isSameRelease(running, intent) || running.latest.status !== 'deployed')
    return false;
  // A finished Job may have been cleared away; anything else that is gone, Helm puts back.
  const intact = entries.every(({ ref, applied, live }) => !applied || ref.kind === 'Job' || live);
  return (
    intact && noteOn(running.latest)?.fingerprint === deployment.fingerprint && !request.allow.includes('manual-edit')
  );
}

/** A CRD that exists is replaced only by a real one, from a chart that is new to this cluster and not older. */
function replacesCrds(
  { request, survey: { running }, deployment: { chosen } }: Proposal,
  changesRelease: boolean,
): boolean {
  const [from, to] = [running?.stored.chart.metadata, chosen.chart].map((chart) => chart && versionOfChart(chart));
  if (request.mode === 'rollback' || (from && to && compareVersions(to, from) < 0)) return false;
  return changesRelease && (!chosen.kept || request.crdsChart !== undefined);
}

/** Sets a deployment against the live cluster: what would change, and which guards object. */
export async function compare(cluster: Cluster, proposal: Proposal, { clock }: Runtime): Promise<Comparison> {
  const { request, intent, survey, facts, deployment } = proposal;
  const { patched, chosen, values } = deployment;
  const wanted = patched.objects.filter((object) => !isHook(object));
  const [entries, state, liveCrds] = await Promise.all([
    readEntries(cluster, intent.namespace, wanted, survey.running),
    readState(cluster, patched.plugin),
    readLiveCrds(cluster, deployment.crds),
  ]);

  const changesRelease = !isUpToDate(proposal, entries);
  const replaces = replacesCrds(proposal, changesRelease);
  const exists = (crd: KubeObject): boolean => liveCrds.some(({ metadata }) => metadata.name === crd.metadata.name);
  const crds = deployment.crds.filter((crd) => !exists(crd) || (replaces && !isPlaceholder(crd)));

  const { release, namespace, profile, version } = intent;
  const change: ProposedChange = {
    request,
    survey,
    facts,
    release,
    namespace,
    profile,
    version,
    chosen,
    plugin: patched.plugin,
    values: values.merged,
    entries,
    state,
    crds,
    liveCrds,
    changesRelease,
    now: clock.now(),
  };
  return {
    entries,
    changesRelease,
    established: isEstablished(change),
    crds,
    findings: await runGuards(cluster, change),
  };
}
