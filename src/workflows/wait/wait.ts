import type { Cluster } from '../../model/cluster.ts';
import type { Finding } from '../../model/findings.ts';
import { STAGES, type Stage } from '../../model/readiness.ts';
import type { Progress, Runtime } from '../../model/runtime.ts';
import { assess, type Standing } from './assess.ts';
import type { Goal } from './goal.ts';
import { queriesFor } from './goal.ts';
import { viewOf } from './view.ts';

// Events arrive in bursts, and judging thousands of nodes for each one would fall behind.
const BATCH_MS = 100;
const IDLE_MS = 5000;

const FINISHED: Record<Stage, string> = {
  controllers: 'Controllers are running',
  agents: 'Node agents are running',
  nodes: 'Nodes are Ready',
  network: 'The network is available',
};

export interface WaitResult {
  /** `stopped` by the timeout or a signal. */
  ending: 'ready' | 'no-nodes' | 'rejected' | 'stopped';
  /** Undefined if the cluster could never be read. */
  standing?: Standing;
}

export function componentFindings(standing: Standing | undefined): Finding[] {
  return (standing?.components ?? [])
    .filter(({ ready }) => !ready)
    .map(({ object, state, optional }) => ({
      ...(optional ? { rule: 'optional-not-ready', severity: 'info' } : { rule: 'not-ready', severity: 'error' }),
      object: object.includes('/') ? object : undefined,
      message: `${object}: ${state}`,
      hint: optional
        ? 'The network works without it; `cnistrap status` shows when it is up.'
        : '`cnistrap doctor` explains why.',
    }));
}

/** Announces each stage once, when it and all before it are done. */
function announce(standing: Standing, announced: Set<Stage>, progress: Progress): void {
  for (const stage of STAGES) {
    const parts = standing.components.filter((component) => component.stage === stage && !component.optional);
    const first = parts.find(({ ready }) => !ready);
    if (first) {
      progress.waiting(`${first.object}: ${first.state}`);
      return;
    }
    if (parts.length === 0 || announced.has(stage)) continue;
    announced.add(stage);
    progress.done(
      `${FINISHED[stage]} (${stage === 'nodes' ? parts[0]?.state : parts.map(({ object }) => object).join(', ')})`,
    );
  }
}

function endingOf({ fatal, ready }: Standing): 'ready' | 'rejected' | undefined {
  if (fatal) return 'rejected';
  return ready ? 'ready' : undefined;
}

/** Watches until the goal is met. A verdict counts only once it has held for `settleMs`. */
export async function waitFor(goal: Goal, settleMs: number, cluster: Cluster, runtime: Runtime): Promise<WaitResult> {
  const { clock, progress, signal } = runtime;
  const watching = new AbortController();
  let change = new AbortController();
  const wake = (): void => change.abort();
  signal.addEventListener('abort', wake);
  const mirrors = queriesFor(goal).map((query) => ({ query, mirror: cluster.watch(query, wake, watching.signal) }));
  const view = viewOf(mirrors.map(({ query, mirror }) => ({ query, items: () => mirror.items() })));

  const announced = new Set<Stage>();
  let standing: Standing | undefined;
  let held: { ending: 'ready' | 'rejected'; since: number } | undefined;
  try {
    while (!signal.aborted) {
      change = new AbortController();
      const staleness = mirrors.map(({ mirror }) => mirror.staleness()).find(Boolean);
      // What a broken watch still shows proves nothing.
      const current = staleness ? undefined : assess(goal, view);
      standing = current ?? standing;
      if (current?.nodes.total === 0 && !goal.awaitsNodes) return { ending: 'no-nodes', standing };

      const ending = current && endingOf(current);
      if (ending !== held?.ending) held = ending && { ending, since: clock.now() };
      const remainingMs = held ? held.since + settleMs - clock.now() : IDLE_MS;
      // Just after a change, everything can look finished only because nothing has started.
      if (current && (!held || remainingMs <= 0)) announce(current, announced, progress);
      if (held && remainingMs <= 0) return { ending: held.ending, standing };
      if (held) progress.waiting('for the operator to confirm its status');
      if (staleness && standing) progress.waiting(`for the API server: ${staleness}`);

      await clock.sleep(remainingMs, change.signal);
      await clock.sleep(BATCH_MS, signal);
    }
    return { ending: 'stopped', standing };
  } finally {
    watching.abort();
    signal.removeEventListener('abort', wake);
  }
}
