import { absentIfForbidden } from '../../common/errors.ts';
import type { Cluster, Plugin, Progress } from '../../model/index.ts';
import { askable } from '../release/inventory.ts';
import { repair } from '../wait.ts';

/** It goes by what the cluster shows, so any run can drop what a killed one has taken. */
export async function writePrecaution(
  verb: 'take' | 'drop',
  { staging: { precaution } = {} }: Plugin,
  cluster: Cluster,
  progress: Progress,
): Promise<void> {
  if (!precaution) return;
  for (const query of await askable(cluster, precaution.queries))
    for (const object of (await cluster.list(query).catch(absentIfForbidden)) ?? []) {
      const write = precaution[verb](object);
      if (write) await repair(cluster, write, progress);
    }
}
