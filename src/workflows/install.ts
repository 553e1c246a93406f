import type { Cluster } from '../model/cluster.ts';
import type { Values } from '../model/data.ts';
import { CnistrapError } from '../model/errors.ts';
import type { InstallResult } from '../model/install-result.ts';
import { connect } from './api/connect.ts';
import { announce } from './install/announce.ts';
import { applyAll, hasWrites } from './install/apply.ts';
import { conclude, type Ending } from './install/conclude.ts';
import { refused, stopped } from './install/results.ts';
import { type Adoption, adoptionOf } from './install/take-over.ts';
import type { Request, Tools } from './prepare/request.ts';
import type { Approved } from './prepare.ts';
import { isApproved, type Prepared, prepare } from './prepare.ts';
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
