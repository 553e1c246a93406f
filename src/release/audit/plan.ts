import type { Context } from '../../checks/context.ts';
import { changesRelease, crdsToWrite } from '../../checks/guards/writes.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Audit, NotChecked } from '../../model/index.ts';
import { isKnownMinor } from '../../profiles/versions.ts';
import { versionToRunIn } from '../render.ts';
import { knownSecrets, patchNotes, releaseChanges } from './diffs.ts';
import { hostAccessOf, imagesOf } from './footprint.ts';
import { grantsIn } from './rbac.ts';

export function auditOf(context: Context): { audit: Audit; unknown: NotChecked[] } {
  const { rendered } = context;
  const { running } = context.state;
  const { objects, plugin, values } = rendered;
  const secrets = knownSecrets([...objects, ...(running?.objects ?? [])], [values.merged, running?.stored.config]);
  const version = versionToRunIn(rendered);
  const managed = plugin.bootstrap.operatorManagedWorkloads?.({ objects, version, configMaps: [] }) ?? [];
  const isKnownVersion = managed.length === 0 || (version !== undefined && isKnownMinor(plugin.configuration, version));
  const reason = `the images that the operator will pull are not known for ${version ? `version ${version}` : "this chart's version"}`;
  const audit = {
    patch: patchNotes(readObjects(rendered.unpatched), objects, rendered.changes, secrets),
    // A chart may render new certificates every time, although nothing that goes into it has changed.
    changes: running && (changesRelease(context) ? releaseChanges(running.objects, objects, secrets) : []),
    crds: crdsToWrite(context).map(({ metadata }) => metadata.name),
    images: imagesOf(objects, isKnownVersion ? managed : []),
    hostAccess: hostAccessOf(objects, managed),
    rbac: grantsIn(objects, rendered.namespace),
  };
  return { audit, unknown: isKnownVersion ? [] : [{ rule: 'operator-images', reason }] };
}
