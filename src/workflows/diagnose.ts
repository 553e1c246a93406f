import { UNINSTALL_HINT } from '../checks/guards/identity.ts';
import { applyPolicy } from '../checks/policy.ts';
import { CnistrapError, hasStatus } from '../common/errors.ts';
import { redact, redactAll } from '../common/secrets.ts';
import { joinVerdicts } from '../common/verdicts.ts';
import { causesOf, explain } from '../diagnosis/causes/causes.ts';
import { idOf } from '../manifests/objects.ts';
import type {
  Cluster,
  HandOver,
  Observation,
  Plugin,
  Policy,
  Problem,
  Profile,
  Runtime,
  Verdict,
} from '../model/index.ts';
import { plugins } from '../plugins/registry.ts';
import { readLog, secretsOf } from './diagnose/logs.ts';
import { type DiagnosisScope, observe } from './diagnose/observe.ts';
import { readDrift } from './prepare/live.ts';
import { findRunning, takeInventory } from './release/running.ts';

const SEARCHED_LINES = 40;

export interface DiagnoseRequest {
  /** After a timeout, pass `cluster.forCleanup()`. */
  cluster: Cluster;
  runtime: Pick<Runtime, 'clock'>;
  policy: Policy;
  /** Its known log lines are tried first. */
  plugin?: Plugin;
  profile?: Profile;
  namespace?: string;
}

/** A diagnosis must not depend on a release or record that is damaged or out of reach. */
function ifReadable<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (hasStatus(error, 403) || (error instanceof CnistrapError && /^re\w+-unreadable$/.test(error.finding.rule)))
      return undefined;
    throw error;
  });
}

function scopeFor(request: DiagnoseRequest, record: HandOver | undefined): DiagnosisScope {
  const profile = request.profile ?? record?.customProfile;
  const known = {
    namespace: request.namespace ?? record?.namespace ?? request.profile?.namespace,
    release: record?.release,
    targets: [record?.targets ?? [], profile?.targets ?? [], profile?.operator ?? []].flat(),
    agent: profile?.agent,
  };
  return { known, profile, paused: record?.paused !== undefined, isUninstalling: record?.state === 'uninstalling' };
}

/** The diagnosis together with all that it was made from. */
export async function examine(
  request: DiagnoseRequest,
): Promise<{ verdict: Verdict; observation: Observation; secrets: string[] }> {
  const { cluster, runtime, plugin } = request;
  const inventory = await ifReadable(takeInventory(cluster));
  const running = inventory && (await ifReadable(findRunning(cluster, inventory, {})));
  const lead = { ...scopeFor(request, running ? running.record : inventory?.record), inventory };
  const { observation, notChecked } = await observe(cluster, lead, runtime.clock.now());
  const causes = causesOf(observation, plugins, lead.profile);

  const [secrets, logs] = await Promise.all([
    secretsOf(
      cluster,
      causes.flatMap((cause) => cause.logs?.pod ?? []),
    ),
    Promise.all(causes.map((cause) => (cause.logs ? readLog(cluster, runtime.clock, cause.logs, SEARCHED_LINES) : ''))),
  ]);
  const findings = causes.map((cause, index) => {
    const log = logs[index];
    if (log === undefined && cause.logs)
      notChecked.push({ rule: cause.rule, reason: `The log of ${idOf(cause.logs.pod)} could not be read.` });
    const evidence = redactAll(cause.evidence ?? [], secrets);
    return explain({ ...cause, evidence }, redact(log ?? '', secrets), plugin ? [plugin, ...plugins] : plugins);
  });
  const uninstall: Problem[] = lead.isUninstalling
    ? [{ rule: 'uninstall-unfinished', message: 'An uninstall was begun, and has not finished.', hint: UNINSTALL_HINT }]
    : [];
  const drift = running ? await readDrift(cluster, running) : {};
  return {
    verdict: applyPolicy(
      joinVerdicts<Problem>({ findings: uninstall }, { findings, notChecked }, drift),
      request.policy,
    ),
    observation,
    secrets,
  };
}

/** Why a cluster's network is stuck, root causes first. Writes nothing. */
export async function diagnose(request: DiagnoseRequest): Promise<Verdict> {
  return (await examine(request)).verdict;
}
