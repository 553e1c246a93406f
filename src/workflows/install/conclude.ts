import type { Context } from '../../checks/context.ts';
import { changesRelease, nextRevision } from '../../checks/guards/writes.ts';
import { applyPolicy } from '../../checks/policy.ts';
import { distinctValues } from '../../common/collections.ts';
import { type CnistrapError, ExitCode } from '../../common/errors.ts';
import { joinVerdicts, passes } from '../../common/verdicts.ts';
import { componentFindings, type ReadinessTarget } from '../../diagnosis/readiness.ts';
import { idOf, isHook } from '../../manifests/objects.ts';
import type {
  Cluster,
  Component,
  HandOver,
  InstallResult,
  Outcome,
  Problem,
  Runtime,
  Verdict,
} from '../../model/index.ts';
import { dataPathOfRelease } from '../../release/data-path.ts';
import { recordFor } from '../../release/hand-over.ts';
import { type Caller, helmUpgradeCommand } from '../../release/helm-command.ts';
import type { Session } from '../api.ts';
import { diagnose } from '../diagnose.ts';
import type { ProbeOptions } from '../probes.ts';
import { concludeRecord } from '../release/record.ts';
import { findRunning, takeInventory } from '../release/running.ts';
import { podsWithOldMtu, restart, type StaleWorkload, staleConfiguration } from '../stale.ts';
import { waitFor } from '../wait.ts';
import type { ExtraObjects } from './extras.ts';
import { prove, UNPROVEN } from './prove.ts';

const DIAGNOSIS_MS = 8000;

/** How a run ends once Helm is done. */
export interface Ending {
  wait: boolean;
  caller: Caller;
  /** When absent, traffic is tested on a first install. */
  verify?: boolean;
  probes: ProbeOptions;
  /** Restart pods that have not picked up a changed ConfigMap. */
  restartPods?: boolean;
}

/** With whether the run wrote to the release or its CRDs. */
type RunEnding = Ending & { changed: boolean };

interface Conclusion extends Partial<Verdict> {
  outcome: Outcome;
  exitCode: ExitCode;
  /** What to record. The record is left alone when this is absent. */
  state?: HandOver['state'];
  components?: Component[];
  verified?: boolean;
}

const DEEPER_THAN_TRAFFIC = [
  'kube-proxy-failing',
  'duplicate-address',
  'wrong-address',
  'sandbox-failed',
  'image-pull',
  'crash-loop',
];

const AWAITING_NODES: Conclusion = { outcome: 'awaiting-nodes', exitCode: ExitCode.done, state: 'awaiting-nodes' };

function revisionAfter(context: Context): number {
  return nextRevision(context) - (changesRelease(context) ? 0 : 1);
}

function goalOf({ request: { maxUnreadyNodes, companion }, state, rendered }: Context): ReadinessTarget {
  const chart = { version: rendered.chosen.version, defaults: rendered.values.chartDefaults };
  const targets = rendered.targets.filter((target) => !isHook(target));
  return {
    ...rendered,
    chart,
    targets,
    maxUnreadyNodes,
    repairs: true,
    companion,
    paused: state.running?.record?.paused !== undefined,
  };
}

/** The run's own time is up, so the diagnosis gets a few seconds of its own, and may fail. */
async function diagnosis(
  cluster: Cluster,
  { request: { policy }, rendered: { plugin, profile, namespace } }: Context,
  runtime: Runtime,
): Promise<Partial<Verdict>> {
  return diagnose({ cluster: cluster.forCleanup(DIAGNOSIS_MS), runtime, plugin, profile, namespace, policy }).then(
    ({ findings }) => ({ findings }),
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

/** What a change has not reached, although everything is ready. */
async function notInEffect(
  cluster: Cluster,
  context: Context & Verdict,
): Promise<{ stale: StaleWorkload[]; findings: Problem[] }> {
  const running = context.state.running && (await findRunning(cluster, await takeInventory(cluster), context.rendered));
  const stale = running ? await staleConfiguration(cluster, running) : [];
  const { path } = dataPathOfRelease(context).mtu ?? {};
  const isNewMtu = path && context.findings.some((each) => each.rule === 'disruptive-change' && each.path === path);
  return { stale, findings: isNewMtu ? await podsWithOldMtu(cluster, path, context.state.live.readAt) : [] };
}

function isFirstInstall({ request, state }: Context, record: HandOver): boolean {
  const isOurs = !state.running || (state.running.record !== undefined && state.running.record.state !== 'handed-over');
  return !record.provenAt && request.mode !== 'adopt' && !state.unmanaged && isOurs;
}

async function awaitNetwork(
  session: Session,
  context: Context & Verdict,
  record: HandOver,
  run: RunEnding,
  extras: ExtraObjects,
): Promise<Conclusion> {
  const { cluster, runtime } = session;
  const { policy, companion } = context.request;
  const { ending, network } = await extras.during((failed) =>
    waitFor(goalOf(context), settlingTime(context, record), cluster, {
      ...runtime,
      signal: AbortSignal.any([runtime.signal, failed]),
    }),
  );
  const { components, fatal, impasse, problems = [] } = network ?? {};
  const unfinished = applyPolicy({ findings: componentFindings(network) }, policy);

  if (ending === 'no-nodes') return AWAITING_NODES;
  if (ending === 'rejected') {
    const verdict = applyPolicy({ findings: fatal && [fatal] }, policy);
    return { outcome: 'failed', exitCode: ExitCode.stuck, state: 'rejected', ...verdict, components };
  }
  if (ending === 'stopped') {
    const { finding, exitCode } = runtime.signal.reason as CnistrapError;
    const timedOut = exitCode === ExitCode.failed;
    const causes = timedOut && !companion ? await diagnosis(cluster, context, runtime) : {};
    const verdict = joinVerdicts({ findings: [finding] }, causes, unfinished);
    return { outcome: timedOut ? 'timed-out' : 'failed', exitCode, components, ...verdict };
  }

  if (companion) return { outcome: 'ready', exitCode: ExitCode.done, components, ...unfinished };

  const failed = { outcome: 'failed', exitCode: run.changed ? ExitCode.stuck : ExitCode.refused, components } as const;
  if (ending === 'impasse' && impasse) {
    const { findings = [] } = await diagnosis(cluster, context, runtime);
    const own = findings.some(({ rule }) => rule === impasse.problem.rule) ? [] : [impasse.problem];
    return { ...failed, ...joinVerdicts({ findings }, applyPolicy({ findings: own }, policy)) };
  }
  const { stale, findings: kept } = await notInEffect(cluster, context);
  if (run.restartPods && stale.length > 0) {
    for (const workload of stale) await restart(cluster, workload, runtime.clock.now());
    runtime.progress.done(`Restarting ${stale.map(({ ref }) => idOf(ref)).join(', ')}`);
    return awaitNetwork(session, context, record, { ...run, restartPods: false, changed: true }, extras);
  }
  const isNew = ({ rule }: Problem): boolean => !context.findings.some((each) => each.rule === rule);
  const remarks = applyPolicy(
    { findings: [...problems.filter(isNew), ...stale.map(({ problem }) => problem), ...kept] },
    policy,
  );
  if (!passes(remarks)) return { ...failed, ...remarks };
  const options = { ...run.probes, registry: context.rendered.values.registry, profile: context.rendered.profile };
  const { verified, ...proof } =
    (run.verify ?? isFirstInstall(context, record)) ? await prove(session, options, run.verify === true) : UNPROVEN;
  const traffic = applyPolicy(proof, policy);
  if (!passes(traffic)) {
    // What the API shows, such as kube-proxy's log, may be the cause.
    const { findings = [] } = await diagnosis(cluster, context, runtime);
    const causes = findings.filter(({ rule }) => DEEPER_THAN_TRAFFIC.includes(rule));
    return { ...failed, ...joinVerdicts({ findings: causes }, traffic) };
  }
  if (verified) runtime.progress.done('Traffic flows between pods');
  return {
    outcome: 'ready',
    exitCode: ExitCode.done,
    state: 'handed-over',
    components,
    verified,
    ...joinVerdicts(unfinished, remarks, traffic),
  };
}

/** Waits for the network, and records the hand-over. Helm's success is not the outcome; this is. */
export async function conclude(
  session: Session,
  approved: Context & Verdict,
  ending: RunEnding,
  extras: ExtraObjects,
): Promise<InstallResult> {
  const { cluster, runtime } = session;
  const { changed } = ending;
  const { companion, policy } = approved.request;
  const record = recordFor(approved, runtime);
  const {
    outcome,
    exitCode,
    state,
    components,
    verified = false,
    ...verdict
  } = ending.wait ? await awaitNetwork(session, approved, record, ending, extras) : withoutWaiting(approved, record);
  const writer = runtime.signal.aborted ? cluster.forCleanup() : cluster;
  const handOver = state && !companion ? await concludeRecord(writer, record, state, runtime) : undefined;
  // After the probes, which a policy among them could block.
  if (outcome === 'ready') await extras.applyRest();
  else if (exitCode === ExitCode.done) await extras.applyEarly();
  const unapplied = applyPolicy({ findings: extras.unapplied() }, policy).findings;
  return {
    ok: exitCode === ExitCode.done,
    outcome,
    exitCode,
    changed,
    verified,
    companion,
    revision: revisionAfter(approved),
    handOver,
    helmUpgrade: handOver && helmUpgradeCommand(handOver, approved, ending.caller),
    findings: distinctValues([...(verdict.findings ?? []), ...unapplied, ...approved.findings]),
    notChecked: [...(verdict.notChecked ?? []), ...approved.notChecked],
    components,
  };
}
