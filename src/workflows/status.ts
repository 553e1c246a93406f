import { applyPolicy } from '../checks/policy.ts';
import { type CnistrapError, ExitCode } from '../common/errors.ts';
import {
  assess,
  componentFindings,
  type NetworkStatus,
  queriesFor,
  type ReadinessTarget,
} from '../diagnosis/readiness.ts';
import type { Problem, ProfileSource, RunningRelease, StatusResult } from '../model/index.ts';
import { targetsOf } from '../patch/roles.ts';
import { NO_OVERRIDES } from '../plugins/catalogue.ts';
import { profileOf, type Wanted } from '../release/running.ts';
import type { Session } from './api.ts';
import { requireRunning } from './release/running.ts';
import { listView, waitFor } from './wait.ts';

export interface StatusRequest extends Wanted {
  wait: boolean;
  maxUnreadyNodes: number;
}

function goalOf(running: RunningRelease, { builtIn }: ProfileSource, maxUnreadyNodes: number): ReadinessTarget {
  const profile = profileOf(running, builtIn);
  const chart = { version: running.version, defaults: running.stored.chart.values ?? {} };
  return {
    ...running,
    profile,
    chart,
    targets: targetsOf(running, profile),
    maxUnreadyNodes,
    paused: running.record?.paused !== undefined,
  };
}

function releaseFindings({ latest, record }: RunningRelease): Problem[] {
  if (latest.status === 'deployed' && record?.state !== 'uninstalling') return [];
  const state = record?.state === 'uninstalling' ? 'being uninstalled' : latest.status;
  const hint = 'Run the command that was interrupted again; `cnistrap doctor` says more.';
  return [{ rule: 'not-ready', message: `Revision ${latest.number} of the release is ${state}.`, hint }];
}

function outcomeOf(
  ok: boolean,
  { paused }: ReadinessTarget,
  network: NetworkStatus | undefined,
): StatusResult['outcome'] {
  if (ok) return paused ? 'paused' : 'ready';
  return network?.nodes.total === 0 ? 'awaiting-nodes' : 'not-ready';
}

/** Where the release stands, by the same measure as the wait of `install`. Writes nothing. */
export async function status(request: StatusRequest, { cluster, profiles, runtime }: Session): Promise<StatusResult> {
  const kubernetesVersion = await cluster.awaitServer();
  const running = await requireRunning(cluster, request);
  const { release, namespace, latest, stored, plugin, record } = running;
  const goal = goalOf(running, profiles, request.maxUnreadyNodes);

  const unsettled = record?.state === 'installing' && latest.number > 1;
  const settleMs = unsettled ? (plugin.readiness?.settleMs ?? 0) : 0;
  const { ending, network } = request.wait
    ? await waitFor({ ...goal, awaitsNodes: true }, settleMs, cluster, runtime)
    : { ending: undefined, network: assess(goal, await listView(cluster, queriesFor(goal))) };

  const stop = ending === 'stopped' ? (runtime.signal.reason as CnistrapError) : undefined;
  const problems = [
    ...(network?.fatal ? [network.fatal] : []),
    ...releaseFindings(running),
    ...componentFindings(network),
  ];
  const findings = [...(stop ? [stop.finding] : []), ...applyPolicy({ findings: problems }, NO_OVERRIDES).findings];
  const ok = !findings.some(({ severity }) => severity === 'error');

  const { name: chart, version: chartVersion } = stored.chart.metadata;
  return {
    ok,
    outcome: stop?.exitCode === ExitCode.failed ? 'timed-out' : outcomeOf(ok, goal, network),
    exitCode: stop?.exitCode ?? (ok ? ExitCode.done : ExitCode.refused),
    findings,
    notChecked: [],
    release: { name: release, namespace, revision: latest.number, status: latest.status, chart, chartVersion },
    plugin: plugin.name,
    profile: goal.profile.name,
    version: running.version,
    kubernetesVersion,
    components: network?.components ?? [],
    nodes: network?.nodes,
    handOver: record,
  };
}
