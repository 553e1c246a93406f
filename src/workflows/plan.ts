import { readObjects } from '../manifests/stream.ts';
import { passes } from '../model/findings.ts';
import type { Audit, Plan } from '../model/plan.ts';
import { knownSecrets, patchNotes, releaseChanges } from './plan/diffs.ts';
import { hostAccessOf, imagesOf } from './plan/footprint.ts';
import { grantsIn } from './plan/rbac.ts';
import type { Deployment } from './prepare/deployment.ts';
import type { Request, Subject, Tools } from './prepare/request.ts';
import { type Prepared, prepare } from './prepare.ts';

function audit({ intent, survey, comparison }: Prepared, { patched, values, crds }: Deployment): Audit {
  const { objects, plugin } = patched;
  const stored = survey.running?.stored;
  const running = stored && readObjects(stored.manifest ?? '', 'the running release');
  const secrets = knownSecrets([...objects, ...(running ?? [])], [values.merged, stored?.config]);
  const made = plugin.bootstrap.madeWorkloads?.({ objects, version: intent.version, configMaps: [] }) ?? [];
  return {
    patch: patchNotes(readObjects(patched.unpatched), objects, patched.changes, secrets),
    // A chart may render new certificates every time, although nothing that goes into it has changed.
    changes: running && (comparison?.changesRelease ? releaseChanges(running, objects, secrets) : []),
    crds: (comparison?.crds ?? crds).map(({ metadata }) => metadata.name),
    images: imagesOf(objects, made),
    hostAccess: hostAccessOf(objects, made),
    rbac: grantsIn(objects, intent.namespace),
  };
}

function actionOf({ survey, comparison }: Prepared): Plan['action'] {
  if (!survey.running) return 'install';
  return comparison?.changesRelease === false && comparison.crds.length === 0 ? 'none' : 'upgrade';
}

/** All that `install` would do, and whether it can finish. Writes nothing. */
export async function plan(request: Request, subject: Subject, tools: Tools): Promise<Plan> {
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
