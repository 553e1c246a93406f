import type { Context } from '../../checks/context.ts';
import { isBeingDeleted } from '../../checks/guards/writes.ts';
import { absentIfNotFound } from '../../common/errors.ts';
import { replicasOf } from '../../manifests/workloads.ts';
import type { Cluster, Runtime } from '../../model/index.ts';
import { isOperator } from '../../patch/roles.ts';
import { pollUntil } from '../api.ts';
import { stopOperator } from '../pause.ts';

/**
 * A deletion cannot be called off, so a custom resource that is being deleted has to go before Helm can make it again.
 * It goes without what it owns and without its operator's clean-up, which is the network.
 */
export async function backOutOfDeletion(
  cluster: Cluster,
  { state, rendered }: Context,
  runtime: Runtime,
): Promise<void> {
  const held = state.live.entries.filter(isBeingDeleted);
  if (held.length === 0) return;
  const operator = state.live.entries.find(({ live }) => live && isOperator(rendered, live));
  if (operator?.live) await stopOperator(cluster, operator.live, runtime);
  for (const { ref, id } of held) {
    await cluster.delete(ref, { propagationPolicy: 'Orphan' });
    await pollUntil(runtime, async () =>
      (await cluster.get(ref))?.metadata.finalizers?.includes('orphan')
        ? `for Kubernetes to orphan what ${id} owns`
        : undefined,
    );
    await cluster.patch(ref, { metadata: { finalizers: null } }).catch(absentIfNotFound);
    runtime.progress.done(`Took ${id} out of its deletion, leaving all that it had made`);
  }
  // Helm restores a count of replicas only where the chart states one.
  if (operator?.wanted) await cluster.patch(operator.ref, { spec: { replicas: replicasOf(operator.wanted) } });
}
