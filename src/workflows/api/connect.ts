import type { Cluster } from '../../model/cluster.ts';
import type { Runtime } from '../../model/runtime.ts';

/** Says which cluster is about to be changed, waits for its API server, and returns its version. */
export async function connect(cluster: Cluster, { progress }: Runtime): Promise<string> {
  progress.say(`Cluster: context ${cluster.context}, server ${cluster.server}`);
  return cluster.awaitServer((reason) => progress.waiting(`for the API server: ${reason}`));
}
