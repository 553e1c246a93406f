import type { Cluster } from '../model/cluster.ts';
import type { Values } from '../model/data.ts';
import { CnistrapError, ExitCode, hasStatus } from '../model/errors.ts';
import { joinVerdicts, type Verdict } from '../model/findings.ts';
import type { InstallResult } from '../model/install-result.ts';
import { connect } from './api/connect.ts';
import { announce } from './install/announce.ts';
import { applyAll, hasWrites } from './install/apply.ts';
import { conclude, type Ending } from './install/conclude.ts';
import { nextRevision } from './install/deploy.ts';
import { type Adoption, adoptionOf } from './install/take-over.ts';
import type { Request, Tools } from './prepare/request.ts';
import { isApproved, type Prepared, prepare } from './prepare.ts';
import { withLease } from './release/lease.ts';
import { type Inventory, takeInventory } from './release/running.ts';

export interface InstallOptions extends Ending {
  /** Shown what `adopt` will do; throws to stop it. */
  confirmAdoption(objects: Adoption[]): Promise<void>;
  saveValues?(values: Values): void;
}

function stateOf({ releases, record }: Inventory): string {
  return JSON.stringify([releases.map(({ latest }) => [latest.secret, latest.status]), record?.updatedAt]);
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

/** Check, write, wait, hand over. `upgrade`, `rollback` and `adopt` are this with another `request.mode`. */
export async function install(
  request: Request,
  options: InstallOptions,
  cluster: Cluster,
  tools: Tools,
): Promise<InstallResult> {
  const { runtime } = tools;
  let prepared: Prepared | undefined;
  let wrote = false;
  try {
    // A missing Helm is reported now, not after minutes of waiting for the server.
    const [, kubernetesVersion] = await Promise.all([tools.helm.version(), connect(cluster, runtime)]);
    const check = (): Promise<Prepared> => prepare(request, { cluster, kubernetesVersion }, tools);
    const checkAgainIfMoved = async (earlier: Prepared): Promise<Prepared> =>
      stateOf(await takeInventory(cluster)) === stateOf(earlier.survey.inventory) ? earlier : check();

    runtime.progress.waiting('checking the values, the chart and the cluster');
    prepared = await check();
    // What another run had half done while the cluster was being read is no ground for a refusal.
    if (!isApproved(prepared, request.strict)) prepared = await checkAgainIfMoved(prepared);

    if (isApproved(prepared, request.strict)) {
      announce(prepared, runtime.progress);
      const { intent, comparison, deployment } = prepared;
      if (request.mode === 'adopt' && comparison.changesRelease)
        await options.confirmAdoption(adoptionOf(intent, comparison.entries));
      options.saveValues?.(deployment.values.merged);
    }

    if (isApproved(prepared, request.strict) && hasWrites(prepared)) {
      const beforeLease = prepared;
      prepared = await withLease(cluster, runtime, async (lease) => {
        const current = await checkAgainIfMoved(beforeLease);
        if (!isApproved(current, request.strict) || !hasWrites(current)) return current;
        wrote = true;
        await applyAll(cluster, current, request, tools, lease);
        return current;
      });
    }
    if (!isApproved(prepared, request.strict)) {
      return { ok: false, outcome: 'refused', exitCode: ExitCode.refused, changed: false, ...joinVerdicts(prepared) };
    }

    const revision = nextRevision(prepared) - (prepared.comparison.changesRelease ? 0 : 1);
    return await conclude(cluster, prepared, { request, revision, changed: wrote }, options, runtime);
  } catch (error) {
    if (!(error instanceof CnistrapError)) throw error;
    return stopped(error, prepared, wrote);
  }
}
