import { controllersOf, deployerOf } from '../checks/guards/controllers.ts';
import { UNINSTALL_HINT } from '../checks/guards/unfinished.ts';
import { applyPolicy, withWaivers } from '../checks/policy.ts';
import { advice, cite, run } from '../common/advice.ts';
import { type CnistrapError, ExitCode } from '../common/errors.ts';
import { joinVerdicts, notReadable, passes } from '../common/verdicts.ts';
import { assess, componentFindings, queriesFor } from '../diagnosis/readiness.ts';
import { slimNode } from '../kube/snapshot/reduce.ts';
import { Kinds } from '../manifests/kinds.ts';
import { isNamedBy, refOf } from '../manifests/objects.ts';
import { isSameRelease, releaseOwning } from '../manifests/ownership.ts';
import type {
  Cluster,
  Inventory,
  KubeObject,
  NetworkStatus,
  Problem,
  Profile,
  ReadinessTarget,
  RunningRelease,
  StatusResult,
} from '../model/index.ts';
import { targetsAmong, workloadsOf } from '../patch/roles.ts';
import { NO_OVERRIDES } from '../plugins/catalogue.ts';
import { pluginNamed, plugins } from '../plugins/registry.ts';
import { NO_TRAFFIC } from '../probes/traffic/checks.ts';
import { builtInProfile } from '../profiles/names.ts';
import { companionTargets } from '../release/companion.ts';
import { goalOfRelease, notInstalled, type Wanted } from '../release/running.ts';
import { inBatches, type Session } from './api.ts';
import { readControllers, readDrift } from './prepare/live.ts';
import { readState } from './prepare/read.ts';
import { findRunning, namedRunning, readCompanions, takeInventory } from './release/inventory.ts';
import { unfinishedIn } from './rollout/hold.ts';
import { agentsLeftBehind, staleConfiguration } from './stale.ts';
import { listView, waitFor } from './wait.ts';

export interface StatusRequest extends Wanted {
  /** For a release that cnistrap did not install, and so has no record of. */
  profile?: Profile;
  wait: boolean;
  maxUnreadyNodes: number;
}

function releaseFindings({ latest, record }: RunningRelease): Problem[] {
  const isUninstalling = record?.state === 'uninstalling' || latest.status === 'uninstalling';
  if (latest.status === 'deployed' && !isUninstalling) return [];
  const message = `Revision ${latest.number} of the release is ${isUninstalling ? 'being uninstalled' : latest.status}.`;
  return [
    {
      rule: 'not-ready',
      message,
      hint: isUninstalling
        ? UNINSTALL_HINT
        : advice`Run ${run('cnistrap', 'install')}, which deploys the last revision that worked, or repeat the command that failed.`,
    },
  ];
}

/** For a plugin that no release in view accounts for, the live objects stand in for the release's. */
async function goalWithoutRelease(
  { cluster, profiles }: Session,
  inventory: Inventory,
  maxUnreadyNodes: number,
): Promise<ReadinessTarget> {
  const record = inventory.unread.includes(Kinds.secret.kind) ? inventory.record : undefined;
  const plugin = record
    ? pluginNamed(record.plugin)
    : plugins.find((each) => workloadsOf(inventory, [each]).length > 0);
  if (!plugin) throw notInstalled(inventory);
  const profile = record?.customProfile ?? builtInProfile(record?.profile ?? plugin.name, profiles.builtIn);
  const isMeant = (workload: KubeObject): boolean =>
    plugin.recognition.isBootstrapWorkload(workload) ||
    (record !== undefined && isSameRelease(releaseOwning(workload), record));
  const workloads = (await inBatches(inventory.workloads.filter(isMeant), (each) => cluster.get(refOf(each)))).flatMap(
    (each) => each ?? [],
  );
  const objects = [...workloads, ...(await readState(cluster, plugin))];
  const targets = targetsAmong(workloads, plugin, [...profile.targets, ...(record?.targets ?? [])]);
  const namespace = record?.namespace ?? workloads[0]?.metadata.namespace ?? '';
  return {
    plugin,
    profile,
    namespace,
    objects,
    targets,
    chart: { defaults: {} },
    maxUnreadyNodes,
    paused: record?.paused !== undefined,
  };
}

function outcomeOf(
  ok: boolean,
  { paused }: ReadinessTarget,
  network: NetworkStatus | undefined,
): StatusResult['outcome'] {
  if (ok) return paused ? 'paused' : 'ready';
  return network?.nodes.total === 0 ? 'awaiting-nodes' : 'not-ready';
}

function releaseOf({ release, namespace, latest, stored }: RunningRelease): NonNullable<StatusResult['release']> {
  const { name: chart, version: chartVersion } = stored.chart.metadata;
  return { name: release, namespace, revision: latest.number, status: latest.status, chart, chartVersion };
}

async function companionsOf({ cluster, profiles }: Session, inventory: Inventory): Promise<StatusResult['companions']> {
  const releases = await readCompanions(cluster, inventory);
  if (releases.length === 0) return undefined;
  const view = await listView(cluster, [Kinds.deployment, Kinds.daemonSet, { ...Kinds.node, slim: slimNode }]);
  return releases.map((each) => {
    const goal = goalOfRelease(each, profiles.builtIn, 0);
    const targets =
      goal.targets.length > 0 ? goal.targets : targetsAmong(each.objects, each.plugin, companionTargets(each.objects));
    const { ready, components } = assess({ ...goal, targets }, view);
    return { ...releaseOf(each), ready: ready && each.latest.status === 'deployed', components };
  });
}

function companionFindings(companions: StatusResult['companions'] = []): Problem[] {
  return companions
    .filter(({ ready }) => !ready)
    .map(({ name, namespace }) => ({
      rule: 'companion-not-ready',
      message: `The companion ${name} in namespace ${namespace} is not ready.`,
      hint: advice`Run its ${cite('cnistrap', 'install', '--companion')} again, which finishes it or says what it waits for.`,
    }));
}

/** An in-house chart that another tool installed is known by the workloads that its profile names. */
async function findByProfile(
  cluster: Cluster,
  inventory: Inventory,
  profile: Profile,
): Promise<RunningRelease | undefined> {
  const names = [...profile.targets, ...[profile.operator, profile.agent].flatMap((name) => name ?? [])];
  const owner = inventory.workloads
    .filter((each) => names.some((name) => isNamedBy(each, name)))
    .map(releaseOwning)
    .find(Boolean);
  return findRunning(cluster, inventory, owner ?? { release: profile.release, namespace: profile.namespace });
}

async function ownersOf(
  cluster: Cluster,
  { workloads }: Inventory,
  goal: ReadinessTarget,
  running?: RunningRelease,
): Promise<string[] | undefined> {
  const live = running ? workloads.filter((each) => isSameRelease(releaseOwning(each), running)) : goal.targets;
  const name = running ?? { release: '', namespace: goal.namespace };
  const owners = [
    ...controllersOf(name, live, await readControllers(cluster)),
    ...(running ? deployerOf(running) : []),
  ];
  return owners.length > 0 ? owners : undefined;
}

/** Where the release stands, by the same measure as the wait of `install`. Writes nothing. */
export async function status(request: StatusRequest, session: Session): Promise<StatusResult> {
  const { cluster, profiles, runtime } = session;
  const [kubernetesVersion, inventory] = [await cluster.awaitServer(), await takeInventory(cluster)];
  const { profile } = request;
  const running =
    (await namedRunning(cluster, inventory, request)) ??
    (profile && !request.release ? await findByProfile(cluster, inventory, profile) : undefined);
  const goal = running
    ? goalOfRelease(running, profiles.builtIn, request.maxUnreadyNodes, profile)
    : await goalWithoutRelease(session, inventory, request.maxUnreadyNodes);
  const unsettled = running?.record?.state === 'installing' && running.latest.number > 1;
  const view = request.wait ? undefined : await listView(cluster, queriesFor(goal));
  const { ending, network } = view
    ? { ending: undefined, network: assess(goal, view) }
    : await waitFor(
        { ...goal, awaitsNodes: true },
        unsettled ? (goal.plugin.readiness?.settleMs ?? 0) : 0,
        cluster,
        runtime,
      );

  const stop = ending === 'stopped' ? (runtime.signal.reason as CnistrapError) : undefined;
  const reason = inventory.unread.includes(Kinds.secret.kind)
    ? "this user may not read Helm's Secrets"
    : 'no Helm release holds the plugin';
  const drift =
    running && !stop
      ? await readDrift(cluster, running)
      : { notChecked: running ? [] : [{ rule: 'drift', reason } as const] };
  const companions = stop ? undefined : await companionsOf(session, inventory);
  const problems = [
    ...(stop ? [] : await unfinishedIn(cluster, inventory, running)),
    ...companionFindings(companions),
    ...(network?.fatal ? [network.fatal] : []),
    ...(ending === 'blocker' && network?.blocker ? [network.blocker.problem] : []),
    ...(running ? releaseFindings(running) : []),
    ...componentFindings(network),
    ...(network?.problems ?? []),
    ...(running && !stop ? (await staleConfiguration(cluster, running)).map(({ problem }) => problem) : []),
    ...(running && !stop ? await agentsLeftBehind(cluster, running) : []),
  ];
  const own = {
    findings: problems,
    notChecked: [
      ...notReadable('not-ready', view?.unread ?? []),
      { ...NO_TRAFFIC, reason: `${NO_TRAFFIC.reason}; \`cnistrap verify\` does that` },
    ],
  };
  const policy = withWaivers(NO_OVERRIDES, [...(goal.profile.waivers ?? []), ...(running?.record?.waivers ?? [])]);
  const verdict = joinVerdicts(
    { findings: stop && [stop.finding] },
    applyPolicy(joinVerdicts<Problem>(own, drift), policy),
  );
  const ok = passes(verdict);
  return {
    ok,
    outcome: stop?.exitCode === ExitCode.failed ? 'timed-out' : outcomeOf(ok, goal, network),
    exitCode: stop?.exitCode ?? (ok ? ExitCode.done : ExitCode.refused),
    ...verdict,
    release: running && releaseOf(running),
    isReleaseHidden: (!running && inventory.unread.includes(Kinds.secret.kind)) || undefined,
    managedBy: stop ? undefined : await ownersOf(cluster, inventory, goal, running),
    plugin: goal.plugin.name,
    profile: goal.profile.name,
    version: running?.version,
    kubernetesVersion,
    components: network?.components ?? [],
    nodes: network?.nodes,
    companions,
    handOver: running?.record,
  };
}
