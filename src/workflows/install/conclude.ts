import { type CnistrapError, ExitCode } from '../../common/errors.ts';
import { joinVerdicts, passes } from '../../common/verdicts.ts';
import { componentFindings, type ReadinessTarget } from '../../diagnosis/readiness.ts';
import { isHook } from '../../manifests/objects.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { Verdict } from '../../model/findings.ts';
import type { InstallResult, Outcome } from '../../model/install-result.ts';
import type { Component } from '../../model/readiness.ts';
import type { HandOver } from '../../model/record.ts';
import type { Runtime } from '../../model/runtime.ts';
import { helmUpgradeCommand, recordFor } from '../../release/hand-over.ts';
import { diagnose } from '../diagnose.ts';
import type { Request } from '../prepare/request.ts';
import type { Approved } from '../prepare.ts';
import { concludeRecord } from '../release/record.ts';
import { waitFor } from '../wait.ts';
import { nextRevision } from './deploy.ts';

const DIAGNOSIS_MS = 5000;

/** How a run ends once Helm is done. */
export interface Ending {
  wait: boolean;
  verify?(): Promise<Verdict>;
}

interface Run {
  approved: Approved;
  request: Request;
  /** Whether it wrote to the release or its CRDs. */
  changed: boolean;
}

interface Conclusion extends Partial<Verdict> {
  outcome: Outcome;
  exitCode: ExitCode;
  /** What to record. The record is left alone when this is absent. */
  state?: HandOver['state'];
  components?: Component[];
}

const AWAITING_NODES: Conclusion = { outcome: 'awaiting-nodes', exitCode: ExitCode.done, state: 'awaiting-nodes' };

function revisionAfter(approved: Approved): number {
  return nextRevision(approved) - (approved.comparison.changesRelease ? 0 : 1);
}

function goalOf({ approved, request: { maxUnreadyNodes } }: Run): ReadinessTarget {
  const { intent, deployment, survey } = approved;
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
  { plugin, profile, namespace }: ReadinessTarget,
  runtime: Runtime,
): Promise<Partial<Verdict>> {
  return diagnose({ cluster: cluster.forCleanup(DIAGNOSIS_MS), runtime, plugin, profile, namespace }).catch(() => ({}));
}

/** How long a verdict must hold, so that it cannot be one about the configuration that was replaced. */
function settlingTime({ approved, request }: Run, { state }: HandOver): number {
  const unproven = approved.comparison.changesRelease || state !== 'handed-over';
  const followsEarlier = revisionAfter(approved) > 1 || request.mode === 'adopt';
  return unproven && followsEarlier ? (approved.deployment.patched.plugin.readiness?.settleMs ?? 0) : 0;
}

function withoutWaiting({ survey, comparison }: Approved, { state }: HandOver): Conclusion {
  if (survey.snapshot.nodes.length === 0) return AWAITING_NODES;
  return { outcome: 'installed', exitCode: ExitCode.done, state: comparison.changesRelease ? 'installing' : state };
}

async function awaitNetwork(
  cluster: Cluster,
  run: Run,
  record: HandOver,
  { verify }: Ending,
  runtime: Runtime,
): Promise<Conclusion> {
  const goal = goalOf(run);
  const { ending, network } = await waitFor(goal, settlingTime(run, record), cluster, runtime);
  const { components, fatal } = network ?? {};
  const unfinished = { findings: componentFindings(network) };

  if (ending === 'no-nodes') return AWAITING_NODES;
  if (ending === 'rejected') {
    return { outcome: 'failed', exitCode: ExitCode.stuck, state: 'rejected', findings: fatal && [fatal], components };
  }
  if (ending === 'stopped') {
    const { finding, exitCode } = runtime.signal.reason as CnistrapError;
    const timedOut = exitCode === ExitCode.failed;
    const causes = timedOut ? await diagnosis(cluster, goal, runtime) : {};
    const verdict = joinVerdicts({ findings: [finding] }, causes, unfinished);
    return { outcome: timedOut ? 'timed-out' : 'failed', exitCode, components, ...verdict };
  }

  const traffic = (await verify?.()) ?? joinVerdicts();
  if (!passes(traffic)) {
    return { outcome: 'failed', exitCode: run.changed ? ExitCode.stuck : ExitCode.refused, components, ...traffic };
  }
  return {
    outcome: 'ready',
    exitCode: ExitCode.done,
    state: 'handed-over',
    components,
    ...joinVerdicts(unfinished, traffic),
  };
}

/** Waits for the network, and records the hand-over. Helm's success is not the outcome; this is. */
export async function conclude(cluster: Cluster, run: Run, ending: Ending, runtime: Runtime): Promise<InstallResult> {
  const { approved, request, changed } = run;
  const record = recordFor(approved, request, runtime);
  const { outcome, exitCode, state, components, ...verdict } = ending.wait
    ? await awaitNetwork(cluster, run, record, ending, runtime)
    : withoutWaiting(approved, record);
  const handOver = state && (await concludeRecord(cluster, record, state, runtime));
  return {
    ok: exitCode === ExitCode.done,
    outcome,
    exitCode,
    changed,
    revision: revisionAfter(approved),
    handOver,
    helmUpgrade: handOver && helmUpgradeCommand(handOver, approved.deployment),
    ...joinVerdicts(verdict, approved),
    components,
  };
}
