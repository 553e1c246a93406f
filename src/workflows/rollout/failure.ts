import { applyPolicy } from '../../checks/policy.ts';
import { hasWayBack, unfinishedChange } from '../../checks/unfinished-change.ts';
import { distinctValues } from '../../common/collections.ts';
import { ExitCode, expectedError } from '../../common/errors.ts';
import { blocks } from '../../common/verdicts.ts';
import { hasOutdatedPods } from '../../kube/rollout.ts';
import { HOLD, UNDO_POINT } from '../../manifests/kinds.ts';
import type { Finding, InstallResult, Problem, UndoPoint } from '../../model/index.ts';
import { isSound } from '../../probes/baseline.ts';
import type { Session } from '../api.ts';
import type { Tools } from '../prepare/tools.ts';
import { hasPolicy } from '../release/admission.ts';
import { readRecord, writeRecord } from '../release/record.ts';
import { type Breach, BreachEverywhere } from './breach.ts';
import { liftHold, readAgents } from './hold.ts';
import { enter, ifStillOpen, type Open, type Recovery, undo } from './open-change.ts';
import { endPrecaution } from './precaution.ts';
import { compare } from './proof.ts';
import { restoreObjects } from './restore.ts';
import type { Rollout } from './rollout.ts';

async function explain({ session, probing }: Recovery, point: UndoPoint): Promise<Finding[]> {
  const isHeld = await hasPolicy(session.cluster, HOLD);
  return applyPolicy({ findings: [unfinishedChange(point, isHeld)] }, probing.policy).findings;
}

async function hold(open: Open, causes: Finding[], putsBackSettings: boolean): Promise<Partial<InstallResult>> {
  const { lease, session, helm, running } = open;
  const point = await enter(open, 'held', causes);
  const record = await readRecord(lease.cluster);
  if (putsBackSettings && record) {
    await writeRecord(lease.cluster, { ...record, unsynced: true });
    await restoreObjects(point, running.plugin, { cluster: lease.cluster, runtime: session.runtime, helm, lease });
    session.runtime.progress.done('Put back the settings that reach every node, and left the version as it is');
  }
  const findings = [...causes, ...(await explain(open, { ...point, causes: undefined }))];
  return { outcome: 'held', exitCode: ExitCode.stuck, handOver: record, findings };
}

/** The change has made nothing worse. It stays, and so does the hold while an agent may still be due. */
async function leave(open: Open, result: InstallResult, rollout: Rollout): Promise<InstallResult> {
  const {
    lease: { cluster },
    session,
    point,
    probing,
  } = open;
  const isOver = result.exitCode === ExitCode.stuck;
  const isRolled =
    (isOver || rollout.rolled.size > 0) && !(await readAgents(cluster, point.agents)).some(hasOutdatedPods);
  if (isRolled || rollout.isCleared) await liftHold(cluster, point.agents, session.runtime);
  if (!isOver || !(isRolled || rollout.isCleared))
    return { ...result, findings: [...result.findings, ...(await explain(open, point))] };
  const record = await readRecord(cluster);
  if (record)
    await writeRecord(cluster, { ...record, phase: undefined, ...(rollout.isCleared && { state: 'handed-over' }) });
  await endPrecaution(open.running.plugin, cluster, session.runtime);
  await cluster.delete(UNDO_POINT);
  const older: Problem = {
    rule: 'failed-before',
    message: 'This failed before the change too. The change has made nothing worse, and stays.',
    hint: 'Mend the fault, and run `cnistrap verify`.',
  };
  const { findings } = applyPolicy({ findings: rollout.isCleared ? [older] : [] }, probing.policy);
  return { ...result, findings: [...result.findings, ...findings] };
}

export interface Failure {
  result: InstallResult;
  rollout: Rollout;
  breach?: Breach;
  onFailure: 'revert' | 'hold';
}

/** After a timeout or a failure of Helm, traffic decides whether anything is undone. */
async function recover(open: Open, { result, rollout, breach, onFailure }: Failure): Promise<InstallResult> {
  const { session, probing, point } = open;
  const baseline = rollout.isCleared ? undefined : rollout.point?.baseline;
  const causes = breach?.causes ?? (baseline ? (await compare(session, probing, baseline)).causes : []);
  if (causes.length === 0) return leave(open, result, rollout);
  const all = breach
    ? causes
    : distinctValues([
        ...result.findings.filter((each) => blocks(each) && each.rule !== 'timed-out' && each.rule !== 'not-ready'),
        ...causes,
      ]);
  const remarks = result.findings.filter(({ rule }) => rollout.notes.some((note) => note.rule === rule));
  // To undo a rollback out of an outage would be to return to the outage.
  const wasBroken = point.agents.some(({ isRolling }) => isRolling) || (point.baseline && !isSound(point.baseline));
  const mayUndo = onFailure === 'revert' && hasWayBack(point) && !(point.rollbackTo && wasBroken);
  const ending =
    mayUndo && !point.raisedFrom
      ? await undo(open, all)
      : await hold(open, all, mayUndo && breach instanceof BreachEverywhere && !rollout.hasReplaced);
  return { ...result, ...ending, helmUpgrade: undefined, findings: [...(ending.findings ?? []), ...remarks] };
}

/** Runs work under a timeout of its own, since an undo cannot depend on what is left of the run's. */
export type Afresh = <T>(work: (session: Session, tools: Tools) => Promise<T>) => Promise<T>;

async function canGoOn({ exitCode, findings }: InstallResult, { cluster }: Session): Promise<boolean> {
  if (exitCode >= ExitCode.interrupted || findings.some(({ rule }) => rule === 'lease-lost')) return false;
  return cluster
    .forCleanup()
    .get(UNDO_POINT)
    .then(Boolean, () => false);
}

/** A run that was told to stop, or cannot reach the cluster, only says what it has left open. */
export async function seeToFailure(
  failure: Failure,
  session: Session,
  maxUnreadyNodes: number,
  afresh: Afresh,
): Promise<InstallResult> {
  const {
    result,
    rollout: { point, probing, isHeld = false },
  } = failure;
  if (!point || !probing) return result;
  const leftOpen = (...errors: Finding[]): InstallResult => {
    const { findings } = applyPolicy({ findings: [unfinishedChange(point, isHeld)] }, probing.policy);
    return { ...result, findings: [...result.findings, ...errors, ...findings] };
  };
  if (!(await canGoOn(result, session))) return leftOpen();
  return afresh((fresh, { helm }) =>
    ifStillOpen({ session: fresh, helm, probing, maxUnreadyNodes }, point, (open) => recover(open, failure)),
  ).then(
    // Another run has ended the change meanwhile.
    (recovered) => recovered ?? result,
    (error: unknown) => leftOpen(expectedError(error).finding),
  );
}
