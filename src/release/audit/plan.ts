import { readObjects } from '../../manifests/stream.ts';
import type { Audit, Plan } from '../../model/plan.ts';
import type { RenderedRelease } from '../../workflows/prepare/deployment.ts';
import type { Prepared } from '../../workflows/prepare.ts';
import { knownSecrets, patchNotes, releaseChanges } from './diffs.ts';
import { hostAccessOf, imagesOf } from './footprint.ts';
import { grantsIn } from './rbac.ts';

export function audit({ intent, survey, comparison }: Prepared, { patched, values, crds }: RenderedRelease): Audit {
  const { objects, plugin } = patched;
  const stored = survey.running?.stored;
  const running = stored && readObjects(stored.manifest ?? '', 'the running release');
  const secrets = knownSecrets([...objects, ...(running ?? [])], [values.merged, stored?.config]);
  const operatorManaged =
    plugin.bootstrap.operatorManagedWorkloads?.({ objects, version: intent.version, configMaps: [] }) ?? [];
  return {
    patch: patchNotes(readObjects(patched.unpatched), objects, patched.changes, secrets),
    // A chart may render new certificates every time, although nothing that goes into it has changed.
    changes: running && (comparison?.changesRelease ? releaseChanges(running, objects, secrets) : []),
    crds: (comparison?.crds ?? crds).map(({ metadata }) => metadata.name),
    images: imagesOf(objects, operatorManaged),
    hostAccess: hostAccessOf(objects, operatorManaged),
    rbac: grantsIn(objects, intent.namespace),
  };
}

export function actionOf({ survey, comparison }: Prepared): Plan['action'] {
  if (!survey.running) return 'install';
  return comparison?.changesRelease === false && comparison.crds.length === 0 ? 'none' : 'upgrade';
}
