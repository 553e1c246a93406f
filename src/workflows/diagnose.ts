import { applyPolicy } from '../checks/policy.ts';
import { CnistrapError, ExitCode, hasStatus } from '../common/errors.ts';
import { redact, redactAll } from '../common/secrets.ts';
import { causesOf, explain } from '../diagnosis/causes/causes.ts';
import { idOf } from '../manifests/objects.ts';
import type { Cluster, HandOver, Observation, Plugin, Policy, Profile, Runtime, Verdict } from '../model/index.ts';
import { plugins } from '../plugins/registry.ts';
import { readLog, secretsOf } from './diagnose/logs.ts';
import { type DiagnosisScope, observe } from './diagnose/observe.ts';
import { readRecord } from './release/record.ts';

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

/** A diagnosis must not depend on a record that is damaged or out of reach. */
function recordIfReadable(cluster: Cluster): Promise<HandOver | undefined> {
  return readRecord(cluster).catch((error: unknown) => {
    if (hasStatus(error, 403) || (error instanceof CnistrapError && error.exitCode === ExitCode.refused))
      return undefined;
    throw error;
  });
}

async function scopeFor(request: DiagnoseRequest): Promise<DiagnosisScope> {
  const record = await recordIfReadable(request.cluster);
  const profile = request.profile ?? record?.customProfile;
  const known = {
    namespace: request.namespace ?? record?.namespace ?? request.profile?.namespace,
    release: record?.release,
    targets: [record?.targets ?? [], profile?.targets ?? [], profile?.operator ?? []].flat(),
    agent: profile?.agent,
  };
  return { known, profile, paused: record?.paused !== undefined };
}

/** The diagnosis together with all that it was made from. */
export async function examine(
  request: DiagnoseRequest,
): Promise<{ verdict: Verdict; observation: Observation; secrets: string[] }> {
  const { cluster, runtime, plugin } = request;
  const lead = await scopeFor(request);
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
  return { verdict: applyPolicy({ findings, notChecked }, request.policy), observation, secrets };
}

/** Why a cluster's network is stuck, root causes first. Writes nothing. */
export async function diagnose(request: DiagnoseRequest): Promise<Verdict> {
  return (await examine(request)).verdict;
}
