import type { Cluster } from '../../model/cluster.ts';
import type { Finding } from '../../model/findings.ts';
import { workloadsOf } from '../../workflows/release/running.ts';
import { withOverrides } from '../policy.ts';
import type { ProposedChange } from './change.ts';
import { otherControllers } from './controllers.ts';
import { missingCrds } from './crds.ts';
import { droppedRenderer, droppedValues, manualEdits } from './forgotten.ts';
import { collisions, pluginChange, secondRelease, selectorChanges, unfinishedRelease } from './identity.ts';
import { missingRights } from './rights.ts';
import { lostVersions, networkState, removals } from './state.ts';
import { versionMove } from './versions.ts';

/** Everything that could cost this cluster its network, or the release its identity. */
export async function runGuards(cluster: Cluster, change: ProposedChange): Promise<Finding[]> {
  const { survey, plugin, entries, request } = change;
  const live = [...workloadsOf(survey.inventory, plugin), ...entries.flatMap((entry) => entry.live ?? [])];
  const asked = await Promise.all([
    otherControllers(cluster, survey.running ?? change, live),
    missingCrds(cluster, change),
    missingRights(cluster, change),
  ]);
  // With the wrong release in view, every other comparison would only add noise.
  const identity = [pluginChange, secondRelease, collisions]
    .map((guard) => guard(change))
    .find((found) => found.length > 0);
  const ofChange = change.changesRelease
    ? [versionMove, removals, lostVersions, networkState, selectorChanges, droppedRenderer, droppedValues, manualEdits]
    : [];
  const findings = identity ?? [unfinishedRelease, ...ofChange].flatMap((guard) => guard(change));
  return withOverrides([...asked.flat(), ...findings], request.allow);
}
