// A change to a pool can give a node's tunnel another address. Felix then restarts and replaces that address while it
// is writing the tunnel's routes and neighbours. If it replaces it last, Linux drops them, and the node is cut off
// until Felix next compares: by default after 90 seconds.

import { dig, isMapping, parseJson } from '../../common/data.ts';
import { patched } from '../../manifests/merge-patch.ts';
import { findObject, refOf } from '../../manifests/objects.ts';
import type { KubeObject, Precaution, Repair, Transition } from '../../model/index.ts';
import { effectiveInstallation } from './effective.ts';
import { altersPools } from './pools.ts';
import { INSTALLATION, IP_POOL, NATIVE_IP_POOL, RESOURCES } from './recognition.ts';

/** It overrides the field of the spec, which stays its owner's. */
const OVERRIDE = 'config.projectcalico.org/RouteRefreshInterval';
const SECONDS = '1.5';
/** A write through Calico's own API copies the annotations into this one, and Felix reads them there too. */
const COPY = 'projectcalico.org/metadata';

function mayMoveTunnels({ before, after, version, facts }: Transition): boolean {
  const [now = [], then = []] = [before, after].map((objects) => {
    const installation = findObject(objects, INSTALLATION.kind, 'default');
    return installation && effectiveInstallation(installation.spec, version, facts).calicoNetwork?.ipPools;
  });
  const keepsTunnels = [now, then].every((pools) => pools.some(({ encapsulation }) => encapsulation !== 'None'));
  return keepsTunnels && altersPools(now, then);
}

function take(felix: KubeObject): Repair | undefined {
  if (felix.metadata.annotations?.[OVERRIDE] !== undefined) return undefined;
  const says = `Felix checks its routes every ${SECONDS} seconds until the change has ended`;
  return { ref: refOf(felix), patch: { metadata: { annotations: { [OVERRIDE]: SECONDS } } }, says };
}

function drop(felix: KubeObject): Repair | undefined {
  const { annotations = {} } = felix.metadata;
  if (annotations[OVERRIDE] !== SECONDS) return undefined;
  const [without, copy] = [{ [OVERRIDE]: null }, parseJson(annotations[COPY] ?? '')];
  const inCopy = isMapping(copy) &&
    dig(copy, 'annotations', OVERRIDE) === SECONDS && {
      [COPY]: JSON.stringify(patched(copy, { annotations: without })),
    };
  const says = 'Felix checks its routes at its usual interval again';
  return { ref: refOf(felix), patch: { metadata: { annotations: { ...without, ...inCopy } } }, says };
}

export const quickRouteRefresh: Precaution = {
  does: `Have Felix check its routes every ${SECONDS} seconds, since a tunnel that moves can lose them`,
  isDue: mayMoveTunnels,
  // Felix restarts for it. One that learns of its new address while it starts drops the routes, and restarts once more.
  settleMs: 6000,
  queries: [IP_POOL, NATIVE_IP_POOL].map((query) => ({
    ...query,
    kind: RESOURCES.defaultFelixConfiguration,
    fieldSelector: 'metadata.name=default',
  })),
  take,
  drop,
};
