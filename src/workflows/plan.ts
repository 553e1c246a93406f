import type { Request } from '../checks/context.ts';
import { hasWrites } from '../checks/guards/writes.ts';
import { passes } from '../common/verdicts.ts';
import type { Plan } from '../model/index.ts';
import { auditOf } from '../release/audit/plan.ts';
import { summariseNetwork } from '../release/data-path.ts';
import { type ClusterSource, prepare, type Tools } from './prepare.ts';

/** All that `install` would do, and whether it can finish. Writes nothing. */
export async function plan(asked: Request, source: ClusterSource, tools: Tools): Promise<Plan> {
  const { findings, notChecked, request, state, target, rendered, graph, extras } = await prepare(asked, source, tools);
  const { release, namespace, profile, profileReason, chosen } = target;
  const context = rendered && { request, state, rendered };
  const { audit, unknown = [] } = context ? auditOf(context) : {};
  return {
    ok: passes({ findings, notChecked }, request.policy.strict),
    findings,
    notChecked: [...notChecked, ...unknown],
    action: !state.running && !state.unmanaged ? 'install' : context && !hasWrites(context) ? 'none' : 'upgrade',
    release,
    namespace,
    profile: profile.name,
    profileReason,
    chart: chosen && { name: chosen.chart.name, version: chosen.chart.version, origin: chosen.identity.origin },
    taken: rendered?.values.taken ?? [],
    companion: request.companion,
    network: context && !request.companion ? summariseNetwork(context) : undefined,
    extras,
    graph,
    audit,
  };
}
