import type { Cluster } from '../../model/cluster.ts';
import { type CnistrapError, ExitCode } from '../../model/errors.ts';
import { joinVerdicts, passes, type Verdict } from '../../model/findings.ts';
import type { InstallResult, Outcome } from '../../model/install-result.ts';
import { isHook } from '../../model/objects.ts';
import type { HandOver } from '../../model/record.ts';
import type { Runtime } from '../../model/runtime.ts';
import { diagnose } from '../diagnose.ts';
import type { Request } from '../prepare/request.ts';
import type { Approved } from '../prepare.ts';
import type { Goal } from '../wait/assess.ts';
import { componentFindings, waitFor } from '../wait/wait.ts';
import { concludeRecord, helmUpgradeCommand, recordFor } from './hand-over.ts';

const DIAGNOSIS_MS = 5000;

/** How a run ends once Helm is done. */
export interface Ending {
  wait: boolean;
  verify?(): Promise<Verdict>;
}

interface Run {
  request: Request;
  revision: number;
  changed: boolean;
}

function goalOf({ intent, deployment, survey }: Approved, maxUnreadyNodes: number): Goal {
  const { plugin, objects, targets } = deployment.patched;
  return {
    plugin,
    profile: intent.profile,
    namespace: intent.namespace,
    objects,
    targets: targets.filter((target) => !isHook(target)),
    maxUnreadyNodes,
    paused: survey.running?.record?.paused !== undefined,
  };
}

/** The run's own time is up, so the diagnosis gets a few seconds of its own, and may fail. */
async function diagnosis(
  cluster: Cluster,
  { plugin, profile, namespace }: Goal,
  runtime: Runtime,
): Promise<Partial<Verdict>> {
  return diagnose({ cluster: cluster.forCleanup(DIAGNOSIS_MS), runtime, plugin, profile, namespace }).catch(() => ({}));
}

/** Waits for the network, and records the hand-over. Helm's success is not the outcome; this is. */
export async function conclude(
  cluster: Cluster,
  approved: Approved,
  run: Run,
  ending: Ending,
  runtime: Runtime,
): Promise<InstallResult> {
  const { request, revision, changed } = run;
  const record = recordFor(approved, request, runtime);
  const goal = goalOf(approved, request.maxUnreadyNodes);
  const result = async (
    outcome: Outcome,
    exitCode: ExitCode,
    state: HandOver['state'] | undefined,
    ...more: Partial<Verdict>[]
  ): Promise<InstallResult> => {
    const handOver = state && (await concludeRecord(cluster, record, state, runtime));
    const helmUpgrade = handOver && helmUpgradeCommand(handOver, approved.deployment);
    return {
      ok: exitCode === ExitCode.done,
      outcome,
      exitCode,
      changed,
      revision,
      handOver,
      helmUpgrade,
      ...joinVerdicts(...more, approved),
    };
  };

  const unproven = approved.comparison.changesRelease || record.state !== 'handed-over';
  if (!ending.wait) {
    if (approved.survey.snapshot.nodes.length === 0) return result('awaiting-nodes', ExitCode.done, 'awaiting-nodes');
    return result('installed', ExitCode.done, approved.comparison.changesRelease ? 'installing' : record.state);
  }

  // On a first install there is no earlier verdict that a new one could be confused with.
  const followsEarlier = revision > 1 || request.mode === 'adopt';
  const settleMs = unproven && followsEarlier ? (goal.plugin.readiness?.settleMs ?? 0) : 0;
  const { ending: how, standing } = await waitFor(goal, settleMs, cluster, runtime);
  const components = standing?.components;
  const unfinished = { findings: componentFindings(standing, '`cnistrap doctor` explains why.') };

  if (how === 'no-nodes') return result('awaiting-nodes', ExitCode.done, 'awaiting-nodes');
  if (how === 'rejected')
    return {
      ...(await result('failed', ExitCode.stuck, 'rejected', { findings: standing?.fatal && [standing.fatal] })),
      components,
    };
  if (how === 'stopped') {
    const { finding, exitCode } = runtime.signal.reason as CnistrapError;
    const timedOut = exitCode === ExitCode.failed;
    const causes = timedOut ? await diagnosis(cluster, goal, runtime) : {};
    return {
      ...(await result(
        timedOut ? 'timed-out' : 'failed',
        exitCode,
        undefined,
        { findings: [finding] },
        causes,
        unfinished,
      )),
      components,
    };
  }

  const traffic = (await ending.verify?.()) ?? joinVerdicts();
  if (!passes(traffic))
    return { ...(await result('failed', changed ? ExitCode.stuck : ExitCode.refused, undefined, traffic)), components };
  return { ...(await result('ready', ExitCode.done, 'handed-over', unfinished, traffic)), components };
}
