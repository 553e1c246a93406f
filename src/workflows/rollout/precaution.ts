// Both go by what the cluster shows, so any run can drop what a killed one has taken.

import { absentIfForbidden } from '../../common/errors.ts';
import type { Cluster, KubeObject, Plugin, Precaution, Runtime } from '../../model/index.ts';
import { askable } from '../release/inventory.ts';
import { repair } from '../wait.ts';

async function objectsOf(cluster: Cluster, { queries }: Precaution): Promise<KubeObject[]> {
  const lists = (await askable(cluster, queries)).map((query) => cluster.list(query).catch(absentIfForbidden));
  return (await Promise.all(lists)).flatMap((list) => list ?? []);
}

/** Returns once the agents have had the time to take it up. */
export async function beginPrecaution({ staging }: Plugin, cluster: Cluster, runtime: Runtime): Promise<void> {
  const { precaution } = staging ?? {};
  if (!precaution) return;
  const writes = (await objectsOf(cluster, precaution)).flatMap((object) => precaution.take(object) ?? []);
  for (const write of writes) await repair(cluster, write, runtime.progress);
  if (writes.length > 0) await runtime.clock.sleep(precaution.settleMs, runtime.signal);
}

export async function endPrecaution({ staging }: Plugin, cluster: Cluster, runtime: Runtime): Promise<void> {
  const { precaution } = staging ?? {};
  if (!precaution) return;
  const writes = (await objectsOf(cluster, precaution)).flatMap((object) => precaution.drop(object) ?? []);
  for (const write of writes) await repair(cluster, write, runtime.progress);
}
