import type { Context } from '../../checks/context.ts';
import { changesRelease, nextRevision } from '../../checks/guards/writes.ts';
import { applyPolicy } from '../../checks/policy.ts';
import { distinctValues } from '../../common/collections.ts';
import { type CnistrapError, ExitCode } from '../../common/errors.ts';
import { joinVerdicts, passes } from '../../common/verdicts.ts';
import { componentFindings, type ReadinessTarget } from '../../diagnosis/readiness.ts';
import { isHook } from '../../manifests/objects.ts';
import type {
  Cluster,
  Component,
  HandOver,
  InstallResult,
  Outcome,
  Policy,
  Runtime,
  Verdict,
} from '../../model/index.ts';
import { recordFor } from '../../release/hand-over.ts';
import { type Caller, helmUpgradeCommand } from '../../release/helm-command.ts';
import { diagnose } from '../diagnose.ts';
import { concludeRecord } from '../release/record.ts';
import { waitFor } from '../wait.ts';

const DIAGNOSIS_MS = 5000;

/** How a run ends once Helm is done. */
export interface Ending {
  wait: boolean;
  caller: Caller;
  verify?(policy: Policy): Promise<Verdict>;
}

/** With whether the run wrote to the release or its CRDs. */
type RunEnding = Ending & { changed: boolean };

interface Conclusion extends Partial<Verdict> {
  outcome: Outcome;
  exitCode: ExitCode;
  /** What to record. The record is left alone when this is absent. */
  state?: HandOver['state'];
  components?: Component[];
}

const AWAITING_NODES: Conclusion = { outcome: 'awaiting-nodes', exitCode: ExitCode.done, state: 'awaiting-nodes' };

function revisionAfter(context: Context): number {
  return nextRevision(context) - (changesRelease(context) ? 0 : 1);
}

function goalOf({ request: { maxUnreadyNodes }, state, rendered }: Context): ReadinessTarget {
  const chart = { version: rendered.chosen.version, defaults: rendered.values.chartDefaults };
  const targets = rendered.targets.filter((target) => !isHook(target));
  return { ...rendered, chart, targets, maxUnreadyNodes, paused: state.running?.record?.paused !== undefined };
}

/** The run's own time is up, so the diagnosis gets a few seconds of its own, and may fail. */
async function diagnosis(
  cluster: Cluster,
  { request: { policy }, rendered: { plugin, profile, namespace } }: Context,
  runtime: Runtime,
): Promise<Partial<Verdict>> {
  return diagnose({ cluster: cluster.forCleanup(DIAGNOSIS_MS), runtime, plugin, profile, namespace, policy }).catch(
    () => ({}),
  );
}

/** How long a verdict must hold, so that it cannot be one about the configuration that was replaced. */
function settlingTime(context: Context, { state }: HandOver): number {
  const unproven = changesRelease(context) || state !== 'handed-over';
  const followsEarlier = revisionAfter(context) > 1 || context.request.mode === 'adopt';
  return unproven && followsEarlier ? (context.rendered.plugin.readiness?.settleMs ?? 0) : 0;
}

function withoutWaiting(context: Context, { state }: HandOver): Conclusion {
  if (context.state.snapshot.nodes.length === 0) return AWAITING_NODES;
  return { outcome: 'installed', exitCode: ExitCode.done, state: changesRelease(context) ? 'installing' : state };
}

async function awaitNetwork(
  cluster: Cluster,
  context: Context,
  record: HandOver,
  run: RunEnding,
  runtime: Runtime,
): Promise<Conclusion> {
  const { policy } = context.request;
  const { ending, network } = await waitFor(goalOf(context), settlingTime(context, record), cluster, runtime);
  const { components, fatal } = network ?? {};
  const unfinished = applyPolicy({ findings: componentFindings(network) }, policy);

  if (ending === 'no-nodes') return AWAITING_NODES;
  if (ending === 'rejected') {
    const verdict = applyPolicy({ findings: fatal && [fatal] }, policy);
    return { outcome: 'failed', exitCode: ExitCode.stuck, state: 'rejected', ...verdict, components };
  }
  if (ending === 'stopped') {
    const { finding, exitCode } = runtime.signal.reason as CnistrapError;
    const timedOut = exitCode === ExitCode.failed;
    const causes = timedOut ? await diagnosis(cluster, context, runtime) : {};
    const verdict = joinVerdicts({ findings: [finding] }, causes, unfinished);
    return { outcome: timedOut ? 'timed-out' : 'failed', exitCode, components, ...verdict };
  }

  const traffic = (await run.verify?.(policy)) ?? joinVerdicts();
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
export async function conclude(
  cluster: Cluster,
  approved: Context & Verdict,
  ending: RunEnding,
  runtime: Runtime,
): Promise<InstallResult> {
  const { changed } = ending;
  const record = recordFor(approved, runtime);
  const { outcome, exitCode, state, components, ...verdict } = ending.wait
    ? await awaitNetwork(cluster, approved, record, ending, runtime)
    : withoutWaiting(approved, record);
  const handOver = state && (await concludeRecord(cluster, record, state, runtime));
  return {
    ok: exitCode === ExitCode.done,
    outcome,
    exitCode,
    changed,
    revision: revisionAfter(approved),
    handOver,
    helmUpgrade: handOver && helmUpgradeCommand(handOver, approved, ending.caller),
    findings: distinctValues([...(verdict.findings ?? []), ...approved.findings]),
    notChecked: [...(verdict.notChecked ?? []), ...approved.notChecked],
    components,
  };
}
