import { dig, mappingsAt, textAt } from '../../common/data.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { patched } from '../../manifests/merge-patch.ts';
import { findObject, refOf } from '../../manifests/objects.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { InterimWrite, KubeObject, Staging, Transition, Values } from '../../model/index.ts';
import { effectiveInstallation } from './effective.ts';
import { fence } from './fence.ts';
import { poolWrites } from './pool-writes.ts';
import { altersPools, isSameRange } from './pools.ts';
import { INSTALLATION, RESOURCES, WORKLOAD_NAMESPACE } from './recognition.ts';
import { quickRouteRefresh } from './route-refresh.ts';

/** Felix follows a pool on every node at once, so whatever a changed pool relies on has to be there first. */
function interim({ before, after, version, facts }: Transition): InterimWrite[] {
  const [live, next] = [before, after].map((objects) => findObject(objects, INSTALLATION.kind, 'default'));
  if (!live || !next) return [];
  const [now, then] = [live, next].map(({ spec }) => effectiveInstallation(spec, version, facts).calicoNetwork);
  const listed = mappingsAt(live, 'spec', 'calicoNetwork', 'ipPools');
  if (!now || !then || listed.length === 0) return [];
  const write = (does: string, reach: InterimWrite['reach'], calicoNetwork: Values): InterimWrite => ({
    does,
    reach,
    ref: refOf(live),
    patch: { spec: { calicoNetwork } },
  });
  const isAltered = altersPools(now.ipPools, then.ipPools);
  const added = mappingsAt(next, 'spec', 'calicoNetwork', 'ipPools').filter(
    (pool) => !now.ipPools.some(({ cidr, name }) => isSameRange(cidr, textAt(pool, 'cidr')) || name === pool.name),
  );
  const startsBgp = now.bgp !== 'Enabled' && then.bgp === 'Enabled' && (isAltered || added.length > 0);
  const cidrs = added.map(({ cidr }) => cidr).join(', ');
  return [
    ...(startsBgp
      ? [write('Start BGP on every node, while the pools stay as they are', 'node by node', { bgp: 'Enabled' })]
      : []),
    ...(isAltered && added.length > 0
      ? [write(`Open the pool ${cidrs} beside the old ones`, 'every node at once', { ipPools: [...listed, ...added] })]
      : []),
  ];
}

function runsBird(agent: KubeObject): boolean {
  const { env = [] } = containerNamed(agent, 'calico-node') ?? {};
  return env.some(({ name, value }) => name === 'CALICO_NETWORKING_BACKEND' && value === 'bird');
}

/** The operator writes firstFound where no method of address detection is given, and refuses it beside another. */
function withoutStaleDefaults(object: KubeObject, wanted: KubeObject): KubeObject {
  const stale = ['nodeAddressAutodetectionV4', 'nodeAddressAutodetectionV6'].filter((key) => {
    const [found, asked] = [object, wanted].map(
      (each) => dig(each, 'spec', 'calicoNetwork', key) as Values | undefined,
    );
    return (
      object.kind === INSTALLATION.kind &&
      found?.firstFound &&
      asked?.firstFound === undefined &&
      Object.values(asked ?? {}).some(Boolean)
    );
  });
  const calicoNetwork = Object.fromEntries(stale.map((key) => [key, { firstFound: null }]));
  return stale.length > 0 ? patched(object, { spec: { calicoNetwork } }) : object;
}

function agentsFrom(objects: readonly KubeObject[]): KubeObject[] {
  const spec = findObject(objects, INSTALLATION.kind, 'default')?.spec;
  const rolling = {
    updateStrategy: dig(spec, 'nodeUpdateStrategy'),
    minReadySeconds: dig(spec, 'calicoNodeDaemonSet', 'spec', 'minReadySeconds'),
  };
  return spec
    ? [{ ...Kinds.daemonSet, metadata: { name: 'calico-node', namespace: WORKLOAD_NAMESPACE }, spec: rolling }]
    : [];
}

export const staging: Staging = {
  interim,
  precaution: quickRouteRefresh,
  agentsFrom,
  // BIRD is not ready without a session.
  needsPeer: (before, after) => runsBird(after) && !runsBird(before),
  derived: poolWrites,
  shared: [{ kind: RESOURCES.defaultFelixConfiguration, name: 'default' }],
  withoutStaleDefaults,
  fence,
};
