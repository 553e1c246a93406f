import { CnistrapError, ExitCode, hasStatus } from '../common/errors.ts';
import { joinVerdicts } from '../common/verdicts.ts';
import type { Cluster } from '../model/cluster.ts';
import type { Verdict } from '../model/findings.ts';
import type { InstallResult } from '../model/install-result.ts';
import type { Progress } from '../model/runtime.ts';
import type { Values } from '../model/values.ts';
import { connect } from './api.ts';
import { conclude, type Ending } from './install/conclude.ts';
import { applyAll, hasWrites } from './install/deploy.ts';
import { type Adoption, adoptionOf } from './install/take-over.ts';
import { versionOfChart } from './prepare/chart.ts';
import type { Request, Tools } from './prepare/request.ts';
import { type Approved, isApproved, type Prepared, prepare } from './prepare.ts';
import { withLease } from './release/lease.ts';
import { type Inventory, takeInventory } from './release/running.ts';

export interface InstallOptions extends Ending {
  /** Shown what `adopt` will do; throws to stop it. */
  confirmAdoption(objects: Adoption[]): Promise<void>;
  saveValues?(values: Values): void;
}

/** Changes when another run writes a revision or the record. */
function stateOf({ releases, record }: Inventory): string {
  return JSON.stringify([releases.map(({ latest }) => [latest.secret, latest.status]), record?.updatedAt]);
}

async function present(
  approved: Approved,
  request: Request,
  options: InstallOptions,
  { runtime }: Tools,
): Promise<void> {
  const { intent, comparison, deployment } = approved;
  announce(approved, runtime.progress);
  if (request.mode === 'adopt' && comparison.changesRelease) {
    await options.confirmAdoption(adoptionOf(intent, comparison.entries));
  }
  options.saveValues?.(deployment.values.merged);
}

/** Check, write, wait, hand over. `upgrade`, `rollback` and `adopt` are this with another `request.mode`. */
export async function install(
  request: Request,
  options: InstallOptions,
  cluster: Cluster,
  tools: Tools,
): Promise<InstallResult> {
  const { runtime } = tools;
  const { strict } = request;
  let prepared: Prepared | undefined;
  let changed = false;
  try {
    // A missing Helm is reported now, not after minutes of waiting for the server.
    const [, kubernetesVersion] = await Promise.all([tools.helm.version(), connect(cluster, runtime)]);
    const check = (): Promise<Prepared> => prepare(request, { cluster, kubernetesVersion }, tools);
    const checkAgainIfMoved = async (earlier: Prepared): Promise<Prepared> =>
      stateOf(await takeInventory(cluster)) === stateOf(earlier.survey.inventory) ? earlier : check();

    runtime.progress.waiting('checking the values, the chart and the cluster');
    prepared = await check();
    // What another run had half done while the cluster was being read is no ground for a refusal.
    if (!isApproved(prepared, strict)) prepared = await checkAgainIfMoved(prepared);
    if (!isApproved(prepared, strict)) return refused(prepared);
    await present(prepared, request, options, tools);

    if (hasWrites(prepared)) {
      const beforeLease = prepared;
      prepared = await withLease(cluster, runtime, async (lease) => {
        const current = await checkAgainIfMoved(beforeLease);
        if (!isApproved(current, strict) || !hasWrites(current)) return current;
        changed = true;
        await applyAll(cluster, current, request, tools, lease);
        return current;
      });
      if (!isApproved(prepared, strict)) return refused(prepared);
    }

    return await conclude(cluster, { approved: prepared, request, changed }, options, runtime);
  } catch (error) {
    if (!(error instanceof CnistrapError)) throw error;
    return stopped(error, prepared, changed);
  }
}

/** The result of a run that an error has ended. */
export function stopped(error: CnistrapError, verdict: Partial<Verdict> = {}, wrote = false): InstallResult {
  const { finding } = error;
  // Exit codes 1 and 2 promise that nothing was changed.
  const early = hasStatus(error, 403) ? ExitCode.refused : error.exitCode;
  const exitCode = wrote && early <= ExitCode.badInput ? ExitCode.failed : early;
  const outcome = exitCode <= ExitCode.badInput ? 'refused' : finding.rule === 'timed-out' ? 'timed-out' : 'failed';
  return { ok: false, outcome, exitCode, changed: wrote, ...joinVerdicts({ findings: [finding] }, verdict) };
}

export function refused(verdict: Verdict): InstallResult {
  return { ok: false, outcome: 'refused', exitCode: ExitCode.refused, changed: false, ...joinVerdicts(verdict) };
}

/** Says what was chosen, and why, before anything is written. */
export function announce({ intent, deployment, comparison, facts }: Approved, { say }: Progress): void {
  const { profile, profileReason, release, namespace } = intent;
  const { chosen, values, patched } = deployment;
  const { chart, identity, kept } = chosen;
  const version = versionOfChart(chart);
  say(`Profile ${profile.name}${profileReason ? `, because ${profileReason}` : ''}`);
  say(
    `Chart ${chart.name} ${chart.version} (${kept ? 'as in the release' : identity.origin})${version ? `, ${patched.plugin.title} ${version}` : ''}`,
  );
  say(`Release ${release} in namespace ${namespace}`);
  if (values.reusedFrom) say(`Values kept from ${values.reusedFrom}`);
  if (facts.kubeProxy === false && !facts.installed) say('The cluster has no kube-proxy');
  for (const { what, path, value } of values.taken)
    say(`Taken from the cluster${facts.installed ? ' earlier' : ''}: ${what}, as ${path}=${JSON.stringify(value)}`);
  if (!comparison.changesRelease) {
    say('The release is up to date');
    return;
  }
  for (const id of new Set(patched.changes.map(({ object }) => object))) {
    const fields = patched.changes.filter(({ object }) => object === id).map(({ field }) => field);
    say(`Patching ${id}: ${fields.join(', ')}`);
  }
}
