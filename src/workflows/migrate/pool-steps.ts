import type { Request } from '../../change/change.ts';
import { isOnPodNetwork, podBatches, podName } from '../../change/evictions.ts';
import { applyPolicy, throwIfRefused } from '../../checks/policy.ts';
import { advice, cite } from '../../common/advice.ts';
import { isWithin } from '../../common/cidr.ts';
import { ExitCode } from '../../common/errors.ts';
import { count, someOf } from '../../common/text.ts';
import { passes } from '../../common/verdicts.ts';
import { isAlive } from '../../kube/agent-state.ts';
import { nameNodes } from '../../kube/nodes.ts';
import { MIGRATION } from '../../manifests/kinds.ts';
import { refOf } from '../../manifests/objects.ts';
import type { Node, Plugin, Pod, PoolMigration, Pools, Problem } from '../../model/index.ts';
import { inBatches } from '../api.ts';
import { readState } from '../prepare/read.ts';
import { askable } from '../release/inventory.ts';
import { writeMigration } from '../release/migration.ts';
import { beginPrecaution } from '../rollout/precaution.ts';
import type { Run } from '../run.ts';
import type { MoveMeans, MoveStep } from './conduct.ts';
import { type Fleet, PODS, withFleet } from './fleet.ts';
import { prove } from './proof.ts';
import { upgrade } from './upgrade.ts';
import { leftBehind, lossesOf } from './workloads.ts';

export interface PoolMove {
  /** With the value that opens one pool and closes the other. */
  request: Request;
  migration: PoolMigration;
  isBegun: boolean;
  /** The pool that is being left still exists. */
  isListed: boolean;
  plugin: Plugin;
  pools: Pools;
  leaving: string;
  arriving: string;
  size: number;
}

export const RESTART_IT = 'Restart it before it serves again, so that nothing on it keeps an address of the old pool.';
const BACK = 'With --back';
const TUNNEL_MS = 3000;

export function hasAddressIn(cidr: string, { status }: Pod): boolean {
  return status?.podIPs?.some(({ ip }) => isWithin(ip, cidr)) ?? false;
}

export function nodesUsing({ pools, leaving }: PoolMove, nodes: readonly Node[], pods: readonly Pod[] = []): Node[] {
  const hosts = new Set(
    pods.flatMap((pod) => (isOnPodNetwork(pod) && hasAddressIn(leaving, pod) ? pod.spec?.nodeName : [])),
  );
  return nodes.filter(
    (node) => hosts.has(node.metadata.name) || pools.addressesOf(node).some((address) => isWithin(address, leaving)),
  );
}

const openPool: MoveStep<PoolMove> = {
  plan: ({ isListed, leaving, arriving }) =>
    isListed && {
      name: 'open',
      does: `Open the pool ${arriving}, then close ${leaving} to new pods`,
      reach: 'every node at once',
      undo: BACK,
    },
  async apply({ request, migration, isBegun }, run) {
    await writeMigration(run.cluster, migration);
    const report = await upgrade(request, run);
    const isUntouched =
      !isBegun && (report.outcome === 'reverted' || (report.outcome === 'refused' && !run.log.changed));
    if (isUntouched) await run.session.cluster.forCleanup().delete(MIGRATION);
    else run.log.changed = true;
    return report;
  },
};

const recreatePods: MoveStep<PoolMove> = {
  plan: ({ isListed, leaving, size }) =>
    isListed && {
      name: 'pods',
      does: `Evict the pods of ${leaving}, ${size} at a time; wait for their replacements, and prove traffic after each batch`,
      reach: 'node by node',
      undo: BACK,
    },
  apply: ({ request, leaving, size, pools }, run) =>
    withFleet(run, pools, async (fleet) => {
      const { cluster, session, runtime, options, log } = run;
      const due = (): Pod[] => fleet.pods().filter((pod) => isOnPodNetwork(pod) && hasAddressIn(leaving, pod));
      // A pod that was starting may show its address only later.
      for (const _pass of [1, 2])
        for (const pods of podBatches(due(), size)) {
          const since = runtime.clock.now();
          throwIfRefused(await lossesOf(cluster, pods, pools), request.policy);
          await fleet.drain(pods);
          await fleet.awaitReplacements();
          if (request.verify !== false) await prove(session, () => ({ ...options.probes, policy: request.policy }));
          log.moved.push({ pods: pods.length, seconds: Math.round((runtime.clock.now() - since) / 1000) });
          runtime.progress.done(
            `Moved ${someOf(pods.map(podName))} (${count(due().length, 'pod')} left)${request.verify === false ? '' : ', and traffic flows'}`,
          );
          runtime.advance();
        }
    }),
};

/** An agent can miss the second of two changes to pools that come close together. It looks again when it starts. */
async function restartLaggards(
  move: PoolMove,
  fleet: Fleet,
  { session, cluster, runtime, options }: Run & MoveMeans,
): Promise<void> {
  const lagging = (): Node[] => nodesUsing(move, fleet.nodes()).filter(isAlive);
  const deadline = runtime.clock.now() + TUNNEL_MS;
  await fleet.until(() => lagging().length === 0 || runtime.clock.now() > deadline);
  for (const { metadata } of lagging()) {
    // The change that removes the pool drops it.
    await beginPrecaution(move.plugin, cluster, runtime);
    await fleet.restartAgent(metadata.name);
    if (move.request.verify !== false) await prove(session, () => ({ ...options.probes, policy: move.request.policy }));
    runtime.advance();
  }
}

const awaitUnused: MoveStep<PoolMove> = {
  plan: ({ isListed, leaving }) =>
    isListed && {
      name: 'unused',
      does: `Wait until no pod and no tunnel has an address in ${leaving}; restart an agent whose tunnel stays there`,
      reach: 'node by node',
      undo: BACK,
    },
  apply: (move, run) =>
    withFleet(run, move.pools, async (fleet) => {
      await restartLaggards(move, fleet, run);
      await fleet.until(() => {
        const users = nodesUsing(move, fleet.nodes(), fleet.pods()).filter(isAlive);
        if (users.length > 0)
          run.runtime.progress.waiting(
            `for the tunnels and pods on ${nameNodes(users)} to give up their addresses in ${move.leaving}`,
          );
        return users.length === 0;
      });
      const silent = nodesUsing(move, fleet.nodes(), await run.cluster.list(PODS));
      const verdict = applyPolicy(
        { findings: leftBehind(silent, move.request.maxUnreadyNodes, RESTART_IT) },
        move.request.policy,
      );
      return passes(verdict) ? verdict : { ...verdict, outcome: 'failed' as const, exitCode: ExitCode.failed };
    }),
};

const removePool: MoveStep<PoolMove> = {
  plan: ({ leaving }) => ({
    name: 'remove',
    does: `Remove the pool ${leaving}`,
    reach: 'every node at once',
    undo: 'Another migration returns to it',
  }),
  async apply({ request, plugin, pools, leaving }, run) {
    const settled = [pools.without(await readState(run.cluster, plugin), leaving)];
    const policy = { ...request.policy, allow: [...request.policy.allow, 'pool-removed'] };
    const { findings = [], ...report } = await upgrade({ ...request, settled, policy }, run);
    return { ...report, findings: findings.filter(({ rule }) => rule !== 'pool-removed') };
  },
};

const forgetPool: MoveStep<PoolMove> = {
  plan: ({ leaving }) => ({
    name: 'forget',
    does: `Delete the records of who had which addresses of ${leaving}`,
    reach: 'no node',
  }),
  async apply({ request, pools, leaving, arriving, migration }, { cluster, log }) {
    for (const query of await askable(cluster, pools.claimKinds))
      await inBatches(
        (await cluster.list(query)).filter((claim) => pools.isClaimIn(claim, leaving)),
        (claim) => cluster.delete(refOf(claim)),
      );
    await cluster.delete(MIGRATION);
    log.changed = true;
    const note: Problem = {
      rule: 'values-outdated',
      path: request.settled?.[0]?.path,
      message: `The release now has the pool ${arriving}. Values of your own that list ${leaving} would be refused.`,
      hint: advice`Change them; ${cite('cnistrap', 'upgrade', '--write-values', 'FILE')} writes the present ones.`,
    };
    return applyPolicy({ findings: migration.phase === 'returning' ? [] : [note] }, request.policy);
  },
};

export const POOL_STEPS = [openPool, recreatePods, awaitUnused, removePool, forgetPool];
