// Takes a change back. Each step looks at the cluster, so a run that finds an undo half done can finish it.

import { budgetOf } from '../../change/batches.ts';
import { applyPolicy } from '../../checks/policy.ts';
import { failure } from '../../common/errors.ts';
import { someOf } from '../../common/text.ts';
import { componentFindings } from '../../diagnosis/readiness.ts';
import { isRestored } from '../../kube/agent-state.ts';
import { hasOutdatedPods } from '../../kube/rollout.ts';
import { HOLD, RECORD, UNDO_POINT } from '../../manifests/kinds.ts';
import { idOf, isTrue } from '../../manifests/objects.ts';
import type { KubeObject, Plugin, Reach, RunningRelease, UndoPoint } from '../../model/index.ts';
import { isSound, PROOF_OF_CHANGE } from '../../probes/baseline.ts';
import { timestamp } from '../../release/record.ts';
import { goalOfRelease } from '../../release/running.ts';
import { stoppedBy } from '../api.ts';
import { problemsOf } from '../probes/await.ts';
import { hasPolicy } from '../release/admission.ts';
import { requireRunning } from '../release/inventory.ts';
import { writeRecord } from '../release/record.ts';
import { noteProof } from '../release/revisions.ts';
import type { Report, Run, Step } from '../run.ts';
import { markRestart, restart, staleConfiguration } from '../stale.ts';
import { tryTraffic, type VerifyOptions } from '../verify.ts';
import { waitFor } from '../wait.ts';
import { withAgent } from './agents.ts';
import { withDefaultsSpelledOut } from './defaults.ts';
import { agentTracker } from './due.ts';
import { liftHold, readAgents } from './hold.ts';
import { endPrecaution } from './precaution.ts';
import { compare } from './proof.ts';
import { restoreObjects, restoreRelease } from './restore.ts';

/** A fault that is older than the change may keep the network from ever being ready. */
const READY_MS = 90_000;

export interface Undoing {
  point: UndoPoint;
  plugin: Plugin;
  probing: VerifyOptions;
  maxUnreadyNodes: number;
}

type UndoStep = Step<Undoing>;

const always =
  (name: string, does: string, reach: Reach): UndoStep['plan'] =>
  () => ({ name, does, reach });
const running = ({ point }: Undoing, { cluster }: Run): Promise<RunningRelease> => requireRunning(cluster, point);

const putBackObjects: UndoStep = {
  plan: always('objects', 'Put back the custom resources and the objects of --apply', 'every node at once'),
  apply: ({ point, plugin }, run) => restoreObjects(point, plugin, run),
};

const putBackRelease: UndoStep = {
  plan: always('helm', 'Have Helm deploy the earlier revision again', 'node by node'),
  async apply(undoing, run) {
    const [{ point }, { cluster }] = [undoing, run];
    await restoreRelease(point, run);
    // With their earlier mark, the agents that were never replaced are up to date again.
    const { objects } = await running(undoing, run);
    const live = (await readAgents(cluster, point.agents)).map(idOf);
    for (const { ref, restartedAt } of point.agents)
      if (
        live.includes(idOf(ref)) &&
        objects.some(({ kind, metadata }) => kind === ref.kind && metadata.name === ref.name)
      )
        await markRestart(cluster, ref, restartedAt);
    for (const stale of await staleConfiguration(cluster, await running(undoing, run)))
      if (!live.includes(idOf(stale.ref))) await restart(cluster, stale);
  },
};

function putBackAgent(
  daemonSet: KubeObject,
  { point, plugin }: Undoing,
  { session, cluster, runtime }: Run,
): Promise<number | undefined> {
  return withAgent({ ...session, cluster }, daemonSet, async (agent) => {
    const { outdated, wanted, earlier, daemonSet: present } = await agent.look();
    // The last to be changed are the likeliest to be cut off.
    const createdAt = (node: string): string => outdated.get(node)?.[0]?.metadata.creationTimestamp ?? '';
    // A rollout that was stuck before the change is not carried on to the nodes that it had spared.
    const wasStuck = point.agents.some(({ ref, isRolling }) => isRolling && idOf(ref) === idOf(present));
    const nodes = [...outdated.keys()]
      .filter((node) => !wasStuck || Date.parse(createdAt(node)) >= Date.parse(point.openedAt) - 1000)
      .sort((a, b) => createdAt(b).localeCompare(createdAt(a)));
    const fault = await agent.replace({
      nodes,
      budget: point.isUnmixable ? Infinity : budgetOf(present, wanted.size),
      excused: nodes.filter((node) => !isTrue(outdated.get(node)?.[0], 'Ready')),
      isAlone: earlier.some((each) => plugin.staging?.needsPeer?.(each, present)),
    });
    if (fault) throw failure(fault);
    if (nodes.length > 0) runtime.progress.done(`Put the earlier agent back on ${someOf(nodes, 5)}`);
    return present.metadata.generation;
  });
}

async function converge(undoing: Undoing, run: Run): Promise<Partial<Report>> {
  const [{ point, probing, maxUnreadyNodes }, { session, cluster, runtime }] = [undoing, run];
  const goal = {
    ...goalOfRelease(await running(undoing, run), session.profiles.builtIn, maxUnreadyNodes),
    repairs: true,
  };
  const rolled = new Map<string, number | undefined>();
  const track = agentTracker(goal, point.agents, rolled, (agent) => isRestored(agent, point), runtime);
  const replacesAgents = point.isUnmixable || (await hasPolicy(cluster, HOLD));
  for (let patience = AbortSignal.timeout(READY_MS); ; patience = AbortSignal.timeout(READY_MS)) {
    let due: KubeObject[] = [];
    const until: typeof goal.until = (network, view) => {
      due = track(network, view).due;
      return replacesAgents && due.length > 0;
    };
    // The operator's word on the undone configuration must not be taken for one on this.
    const settleMs = point.raisedFrom ? (goal.plugin.readiness?.settleMs ?? 0) : 0;
    const { network } = await waitFor({ ...goal, until }, settleMs, cluster, stoppedBy(session, patience).runtime);
    runtime.signal.throwIfAborted();
    // With the hold lifted, a template that has not come back would go to every node.
    const isBack = (await readAgents(cluster, point.agents)).every(
      (each) => isRestored(each, point) || !hasOutdatedPods(each),
    );
    if (due.length === 0 && isBack)
      return { network, ...applyPolicy({ findings: componentFindings(network) }, probing.policy) };
    if (due.length === 0) await runtime.clock.sleep(1000, runtime.signal);
    for (const agent of replacesAgents ? due : []) rolled.set(idOf(agent), await putBackAgent(agent, undoing, run));
  }
}

const putBackAgents: UndoStep = {
  plan: always('roll', 'Replace the agents that were changed, and wait', 'node by node'),
  async apply(undoing, run) {
    const work = (): Promise<Partial<Report>> => converge(undoing, run);
    return undoing.point.isUnmixable ? withDefaultsSpelledOut(run.cluster, await running(undoing, run), work) : work();
  },
};

const proveUndo: UndoStep = {
  plan: ({ point }) =>
    point.baseline && { name: 'prove', does: 'Prove that traffic flows as before the change', reach: 'no node' },
  async apply({ point: { baseline }, probing }, { session, runtime }) {
    if (!baseline) return;
    const first = await compare(session, { ...probing, follows: false }, baseline);
    // The agents may still have been restarting their data path.
    const { causes, notes, provenNodes } = first.causes.length > 0 ? await compare(session, probing, baseline) : first;
    if (provenNodes) runtime.progress.done('Traffic flows as it did before the change');
    const { findings } = applyPolicy({ findings: notes }, probing.policy);
    return {
      findings: [...causes, ...findings],
      provenNodes: isSound(baseline) ? provenNodes : undefined,
      ...(causes.length > 0 && { outcome: 'failed' }),
    };
  },
};

/** An undo cannot mend what failed before the change, and must not pass for having done so. */
const findOlderFaults: UndoStep = {
  plan: ({ point: { baseline } }) =>
    baseline && !isSound(baseline) && { name: 'prove', does: 'Test what failed before the change', reach: 'no node' },
  async apply({ probing }, { session, report }) {
    if (report.outcome === 'failed') return;
    const { findings, obstacles, verified, nodes } = await tryTraffic(session, probing, PROOF_OF_CHANGE);
    const faults = [...problemsOf(obstacles.filter(({ ofNetwork }) => ofNetwork)), ...findings];
    const older = faults.map((each) => ({ ...each, message: `As before the change: ${each.message}` }));
    return { ...applyPolicy({ findings: older }, probing.policy), provenNodes: verified ? nodes.length : undefined };
  },
};

const closeUndo: UndoStep = {
  plan: always('record', 'Lift the hold, and put the hand-over record back', 'no node'),
  async apply(undoing, run) {
    const [{ point }, { cluster, runtime, report }] = [undoing, run];
    const { current } = await running(undoing, run);
    if (report.provenNodes) await noteProof(cluster, current, 'passed');
    await endPrecaution(undoing.plugin, cluster, runtime);
    await liftHold(cluster, point.agents, runtime);
    const handOver = point.record && {
      ...point.record,
      ...(current.number !== point.revision &&
        point.record.revision === point.revision && { revision: current.number }),
      ...(report.provenNodes && { provenRevision: current.number }),
      phase: undefined,
      updatedAt: timestamp(runtime),
    };
    await (handOver ? writeRecord(cluster, handOver) : cluster.delete(RECORD));
    await cluster.delete(UNDO_POINT);
    return { handOver, revision: current.number };
  },
};

/** The objects are put back twice, since the operator may write its defaults again until what they were for is gone. */
export const UNDO = [
  putBackObjects,
  putBackRelease,
  putBackObjects,
  putBackAgents,
  proveUndo,
  findOlderFaults,
  closeUndo,
];
