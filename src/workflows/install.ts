import type { Context, Request } from '../checks/context.ts';
import { changesRelease, hasWrites } from '../checks/guards/writes.ts';
import { CnistrapError, ExitCode, hasStatus } from '../common/errors.ts';
import { count } from '../common/text.ts';
import { blocks, joinVerdicts } from '../common/verdicts.ts';
import type { Finding, InstallResult, Inventory, Values, Verdict } from '../model/index.ts';
import { type Adoption, adoptionOf, announcement } from '../release/hand-over.ts';
import { connect, type Session } from './api.ts';
import { conclude, type Ending } from './install/conclude.ts';
import { applyAll } from './install/deploy.ts';
import { ExtraObjects } from './install/extras.ts';
import { withMeasurements } from './preflight.ts';
import { isApproved, type Prepared, prepare, type Tools } from './prepare.ts';
import { withLease } from './release/lease.ts';
import { takeInventory } from './release/running.ts';

export interface InstallOptions extends Ending {
  /** Shown what `adopt` will do; throws to stop it. */
  confirmAdoption(objects: Adoption[]): Promise<void>;
  saveValues?(values: Values): void;
  /** Measure the nodes before the first write. */
  preflight?: boolean;
  /** Told the warnings before the first write. */
  warn(findings: Finding[]): void;
}

/** Changes when another run writes a revision or the record. */
function stateOf({ releases, record }: Inventory): string {
  return JSON.stringify([releases.map(({ latest }) => [latest.secret, latest.status]), record?.updatedAt]);
}

async function present(context: Context & Verdict, options: InstallOptions, { runtime }: Tools): Promise<void> {
  const { request, state, rendered } = context;
  for (const line of announcement(context)) runtime.progress.say(line);
  if (hasWrites(context)) options.warn(context.findings.filter((each) => blocks(each, true)));
  if (request.mode === 'adopt' && changesRelease(context))
    await options.confirmAdoption(adoptionOf(rendered, state.live.entries));
  options.saveValues?.(rendered.values.merged);
}

/** Check, write, wait, hand over. `upgrade`, `rollback` and `adopt` are this with another `request.mode`. */
export async function install(
  asked: Request,
  options: InstallOptions,
  session: Session,
  tools: Tools,
): Promise<InstallResult> {
  const { cluster, runtime } = session;
  let request = asked;
  let prepared: Prepared | undefined;
  let changed = false;
  try {
    // A missing Helm is reported now, not after minutes of waiting for the server.
    const [, kubernetesVersion] = await Promise.all([tools.helm.version(), connect(cluster, runtime)]);
    const check = (): Promise<Prepared> => prepare(request, { cluster, kubernetesVersion }, tools);
    const checkAgainIfMoved = async (earlier: Prepared): Promise<Prepared> =>
      stateOf(await takeInventory(cluster)) === stateOf(earlier.state.inventory) ? earlier : check();

    runtime.progress.waiting('checking the values, the chart and the cluster');
    prepared = await check();
    // What another run had half done while the cluster was being read is no ground for a refusal.
    if (!isApproved(prepared)) prepared = await checkAgainIfMoved(prepared);
    if (options.preflight && !asked.companion && isApproved(prepared) && hasWrites(prepared)) {
      const measured = await withMeasurements(prepared, asked, session, options.probes);
      runtime.progress.done(`Probed ${count(measured.underlay.nodes.length, 'node')}`);
      request = measured.request;
      prepared = await check();
    }
    if (!isApproved(prepared)) return refused(prepared);
    await present(prepared, options, tools);

    const extras = new ExtraObjects(cluster, prepared, runtime);
    if (hasWrites(prepared)) {
      const beforeLease = prepared;
      prepared = await withLease(cluster, runtime, async (lease) => {
        const current = await checkAgainIfMoved(beforeLease);
        if (!isApproved(current) || !hasWrites(current)) return current;
        changed = true;
        await applyAll(cluster, current, tools, lease, extras);
        return current;
      });
      if (!isApproved(prepared)) return refused(prepared);
    }
    changed ||= prepared.extras?.some(({ change }) => change !== 'unchanged') ?? false;
    return await conclude(session, prepared, { ...options, changed }, extras);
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
  return {
    ok: false,
    outcome,
    exitCode,
    changed: wrote,
    verified: false,
    ...joinVerdicts({ findings: [finding] }, verdict),
  };
}

function refused(verdict: Verdict): InstallResult {
  return {
    ok: false,
    outcome: 'refused',
    exitCode: ExitCode.refused,
    changed: false,
    verified: false,
    ...joinVerdicts(verdict),
  };
}
