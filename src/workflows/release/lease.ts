import { dig, textAt } from '../../common/data.ts';
import { failure, hasStatus, ignoring } from '../../common/errors.ts';
import { Kinds, LEASE } from '../../manifests/kinds.ts';
import type { Cluster, KubeObject, Runtime, Values } from '../../model/index.ts';
import { pollUntil } from '../api.ts';

const DURATION_SECONDS = 15;
const RENEW_MS = 2000;
const lostRace = ignoring(404, 409);

export interface HeldLease {
  /** Throws if another run has taken over, as after a long outage. */
  confirm(): Promise<void>;
  /** Aborted once another run may have taken over, so that Helm stops writing. */
  lost: AbortSignal;
}

function claim({ clock, identity }: Runtime): Values {
  // The API takes nothing coarser than microseconds here.
  const renewTime = new Date(clock.now()).toISOString().replace('Z', '000Z');
  return { holderIdentity: identity, leaseDurationSeconds: DURATION_SECONDS, renewTime };
}

function holderOf(lease: KubeObject | undefined): string | undefined {
  return textAt(lease, 'spec', 'holderIdentity');
}

function write(cluster: Cluster, runtime: Runtime, seen: KubeObject | undefined): Promise<KubeObject | undefined> {
  const spec = claim(runtime);
  const written = seen
    ? cluster.patch(LEASE, { metadata: { resourceVersion: seen.metadata.resourceVersion }, spec })
    : cluster.create({ ...Kinds.lease, metadata: { name: LEASE.name, namespace: LEASE.namespace }, spec });
  return written.catch(lostRace);
}

/** Another machine's clock may be wrong, so expiry also takes seeing, on our own clock, that nothing renews it. */
function hasExpired(lease: KubeObject, unchangedMs: number, now: number): boolean {
  const durationMs = Number(dig(lease, 'spec', 'leaseDurationSeconds') ?? DURATION_SECONDS) * 1000;
  const ageMs = now - Date.parse(textAt(lease, 'spec', 'renewTime') ?? '');
  return unchangedMs >= durationMs || (ageMs >= durationMs && unchangedMs >= 2 * RENEW_MS);
}

async function acquire(cluster: Cluster, runtime: Runtime): Promise<void> {
  let seen = { version: '', at: 0 };
  await pollUntil(runtime, async () => {
    const lease = await cluster.get(LEASE);
    const holder = holderOf(lease);
    if (holder === runtime.identity) return undefined;
    const now = runtime.clock.now();
    const version = lease?.metadata.resourceVersion ?? '';
    if (version !== seen.version) seen = { version, at: now };
    const free = !lease || !holder || hasExpired(lease, now - seen.at, now);
    return free && (await write(cluster, runtime, lease))
      ? undefined
      : `for another cnistrap run to finish (${holder ?? 'starting'})`;
  });
}

/** Runs work while no other cnistrap changes this cluster. */
export async function withLease<T>(
  cluster: Cluster,
  runtime: Runtime,
  work: (lease: HeldLease) => Promise<T>,
): Promise<T> {
  const renew = async (): Promise<boolean> => {
    const lease = await cluster.get(LEASE);
    if (holderOf(lease) !== runtime.identity) return false;
    return (await write(cluster, runtime, lease)) !== undefined || renew();
  };
  const finished = new AbortController();
  const lost = new AbortController();
  const message = 'Another cnistrap run took over while this one could not reach the cluster.';
  const takenOver = failure({ rule: 'lease-lost', message, hint: 'Run the same command again.' });
  const confirm = async (): Promise<void> => {
    if (!(await renew()) && !finished.signal.aborted) lost.abort(takenOver);
    lost.signal.throwIfAborted();
  };
  const keepRenewing = async (): Promise<void> => {
    for (;;) {
      await runtime.clock.sleep(RENEW_MS, finished.signal);
      if (finished.signal.aborted) return;
      await confirm().catch(() => {});
    }
  };

  await acquire(cluster, runtime);
  void keepRenewing();
  try {
    return await work({ confirm, lost: lost.signal });
  } finally {
    finished.abort();
    // Failing to give it back costs the next run only a wait.
    await release(cluster.forCleanup(RENEW_MS), runtime).catch(() => {});
  }
}

async function release(cluster: Cluster, runtime: Runtime): Promise<void> {
  const lease = await cluster.get(LEASE);
  if (holderOf(lease) !== runtime.identity) return;
  await cluster.delete(LEASE, { resourceVersion: lease?.metadata.resourceVersion }).catch((error: unknown) => {
    // A renewal was still on its way.
    if (hasStatus(error, 409)) return release(cluster, runtime);
    throw error;
  });
}
