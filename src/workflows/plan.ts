import { passes } from '../common/verdicts.ts';
import type { Plan } from '../model/plan.ts';
import { actionOf, audit } from '../release/audit/plan.ts';
import type { ClusterSource, Request, Tools } from './prepare/request.ts';
import { prepare } from './prepare.ts';

/** All that `install` would do, and whether it can finish. Writes nothing. */
export async function plan(request: Request, subject: ClusterSource, tools: Tools): Promise<Plan> {
  const prepared = await prepare(request, subject, tools);
  const { findings, notChecked, intent, deployment, graph } = prepared;
  const chart = intent.chosen?.identity;
  return {
    ok: passes(prepared, request.strict),
    findings,
    notChecked,
    action: actionOf(prepared),
    release: intent.release,
    namespace: intent.namespace,
    profile: intent.profile.name,
    profileReason: intent.profileReason,
    chart: chart && { name: chart.name, version: chart.version, origin: chart.origin },
    taken: deployment?.values.taken ?? [],
    graph,
    audit: deployment && audit(prepared, deployment),
  };
}
