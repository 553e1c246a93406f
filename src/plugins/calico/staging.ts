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

const poolsIn = (installation: KubeObject): Values[] => mappingsAt(installation, 'spec', 'calicoNetwork', 'ipPools');
const isClosed = (pool: Values): boolean => pool.disableNewAllocations === true;

/**
 * The present pools, with those added and reopened that `next` has. The operator writes pools one by one, and an agent
 * that finds none open gives up its tunnel's address, and can miss the next write.
 */
function opening(live: KubeObject, next: KubeObject): { ipPools: Values[]; cidrs: unknown[] } | undefined {
  const [listed, wanted] = [poolsIn(live), poolsIn(next)];
  const isSame = (a: Values, b: Values): boolean => isSameRange(textAt(a, 'cidr'), textAt(b, 'cidr'));
  const added = wanted.filter(
    (pool) => !listed.some((each) => isSame(each, pool) || (pool.name && each.name === pool.name)),
  );
  const reopened = listed.filter(
    (pool) => isClosed(pool) && wanted.some((each) => isSame(each, pool) && !isClosed(each)),
  );
  const kept = listed.map((pool) => (reopened.includes(pool) ? { ...pool, disableNewAllocations: false } : pool));
  const cidrs = [...reopened, ...added].map(({ cidr }) => cidr);
  return listed.length > 0 && cidrs.length > 0 ? { ipPools: [...kept, ...added], cidrs } : undefined;
}

const networkPatch = (calicoNetwork: Values): Values => ({ spec: { calicoNetwork } });

/** Felix follows a pool on every node at once, so whatever a changed pool relies on has to be there first. */
function interim({ before, after, version, facts }: Transition): InterimWrite[] {
  const [live, next] = [before, after].map((objects) => findObject(objects, INSTALLATION.kind, 'default'));
  if (!live || !next) return [];
  const opened = opening(live, next);
  const [now, halfway, then] = [
    live,
    opened ? patched(live, networkPatch({ ipPools: opened.ipPools })) : live,
    next,
  ].map(({ spec }) => effectiveInstallation(spec, version, facts).calicoNetwork);
  if (!now || !halfway || !then || poolsIn(live).length === 0) return [];
  const write = (does: string, reach: InterimWrite['reach'], calicoNetwork: Values): InterimWrite => ({
    does,
    reach,
    ref: refOf(live),
    patch: networkPatch(calicoNetwork),
  });
  const isAltered = altersPools(halfway.ipPools.slice(0, now.ipPools.length), then.ipPools);
  const startsBgp = now.bgp !== 'Enabled' && then.bgp === 'Enabled' && (isAltered || opened);
  return [
    ...(startsBgp
      ? [write('Start BGP on every node, while the pools stay as they are', 'node by node', { bgp: 'Enabled' })]
      : []),
    ...(isAltered && opened
      ? [
          write(`Open the pool ${opened.cidrs.join(', ')} beside the old ones`, 'every node at once', {
            ipPools: opened.ipPools,
          }),
        ]
      : []),
  ];
}

function firstOfUndo(live: KubeObject, earlier: KubeObject): Values | undefined {
  const { ipPools } = (live.kind === INSTALLATION.kind && opening(live, earlier)) || {};
  return ipPools && networkPatch({ ipPools });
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
  firstOfUndo,
  precaution: quickRouteRefresh,
  agentsFrom,
  // BIRD is not ready without a session.
  needsPeer: (before, after) => runsBird(after) && !runsBird(before),
  derived: poolWrites,
  shared: [{ kind: RESOURCES.defaultFelixConfiguration, name: 'default' }],
  withoutStaleDefaults,
  fence,
};
