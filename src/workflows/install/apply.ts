import type { Cluster } from '../../model/cluster.ts';
import type { Request, Tools } from '../prepare/request.ts';
import type { Approved } from '../prepare.ts';
import type { HeldLease } from '../release/lease.ts';
import { writeRecord } from '../release/record.ts';
import { applyCrds } from './crds.ts';
import { deployRelease, repairPending, syncResources } from './deploy.ts';
import { recordFor } from './hand-over.ts';
import { prepareNamespace } from './namespace.ts';
import { takeOver } from './take-over.ts';

export function hasWrites({ comparison }: Approved): boolean {
  return comparison.changesRelease || comparison.crds.length > 0;
}

/** Every write of an install, in order. After a crash at any point, the same steps run again finish the job. */
export async function applyAll(
  cluster: Cluster,
  approved: Approved,
  request: Request,
  tools: Tools,
  lease: HeldLease,
): Promise<void> {
  const { intent, survey, comparison } = approved;
  const { runtime } = tools;
  if (!comparison.changesRelease) return applyCrds(cluster, intent, comparison, runtime);

  await repairPending(cluster, approved, tools);
  await prepareNamespace(cluster, intent, comparison.entries, runtime.progress);
  if (request.mode === 'adopt') await takeOver(cluster, intent, comparison.entries, survey.running);
  const record = { ...recordFor(approved, request, runtime), state: 'installing' } as const;
  const unsynced = comparison.entries.some(({ assumed }) => assumed) || undefined;
  await writeRecord(cluster, { ...record, unsynced });
  await applyCrds(cluster, intent, comparison, runtime);
  await lease.confirm();
  await deployRelease(cluster, approved, request, tools);
  if (!unsynced) return;
  await syncResources(cluster, approved);
  await writeRecord(cluster, record);
}
