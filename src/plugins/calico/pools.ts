import { isDeepStrictEqual } from 'node:util';
import { sortOutcomes } from '../../checks/engine.ts';
import { checkPodRanges } from '../../checks/network/pod-ranges.ts';
import { canonical, familyOf, parseRanges } from '../../common/cidr.ts';
import { distinctBy, distinctValues } from '../../common/collections.ts';
import { dig, listAt, textAt } from '../../common/data.ts';
import { nameNodes, runsLinuxPods } from '../../kube/nodes.ts';
import { findObject, idOf } from '../../manifests/objects.ts';
import type { ClusterFacts, KubeObject, Node, Problem, Values } from '../../model/index.ts';
import { effectiveInstallation, type Pool } from './effective.ts';
import { INSTALLATION, IP_POOL } from './recognition.ts';
import { parseSelector } from './selector.ts';
import { POOLS } from './setup.ts';

/** What an Installation's pool comes to as the spec of an IPPool, in the fields that can change. */
export function poolSpecOf(pool: Pool): Values {
  const mode = (kind: string): string =>
    pool.encapsulation === kind ? 'Always' : pool.encapsulation === `${kind}CrossSubnet` ? 'CrossSubnet' : 'Never';
  return {
    cidr: pool.cidr,
    ipipMode: mode('IPIP'),
    vxlanMode: mode('VXLAN'),
    natOutgoing: pool.natOutgoing === 'Enabled',
    nodeSelector: pool.nodeSelector,
    disabled: pool.disableNewAllocations === true,
    disableBGPExport: pool.disableBGPExport === true,
    assignmentMode: pool.assignmentMode || undefined,
    allowedUses: pool.allowedUses,
  };
}

/** Why a pool gives a pod no address unasked. */
function whyClosed(spec: unknown): string | undefined {
  const uses = listAt(spec, 'allowedUses');
  if (dig(spec, 'disabled')) return 'is disabled';
  if (dig(spec, 'assignmentMode') === 'Manual') return 'has assignmentMode: Manual';
  // A misspelt use is the schema's finding.
  const isForOthers = uses.length > 0 && uses.every((use) => use === 'Tunnel' || use === 'LoadBalancer');
  return isForOthers ? 'does not allow the use Workload' : undefined;
}

/** `specs` are those of IPPools. With no nodes to go by, only a selector that can fit none counts. */
export function unusablePools(specs: readonly unknown[], nodes: readonly Node[]): Problem[] {
  const families = new Set(
    specs
      .filter((spec) => !listAt(spec, 'allowedUses').includes('LoadBalancer'))
      .map((spec) => familyOf(textAt(spec, 'cidr') ?? '')),
  );
  return [...families].flatMap((family): Problem[] => {
    const pools = specs.filter((spec) => familyOf(textAt(spec, 'cidr') ?? '') === family);
    const selectorOf = (spec: unknown): string => textAt(spec, 'nodeSelector') ?? '';
    const open = pools
      .filter((spec) => !whyClosed(spec) && selectorOf(spec).replaceAll(' ', '') !== '!all()')
      .map((spec) => parseSelector(selectorOf(spec)));
    const without = nodes.filter(({ metadata }) => !open.some((fits) => fits?.(metadata.labels ?? {}) ?? true));
    if (open.length > 0 && without.length === 0) return [];
    return [
      {
        rule: 'no-usable-pool',
        path: POOLS,
        message: `No ${family} pool gives addresses to pods on ${open.length > 0 ? nameNodes(without) : 'any node'}.`,
        evidence: pools
          .slice(0, 5)
          .map((spec) => `${textAt(spec, 'cidr')} ${whyClosed(spec) ?? `selects ${selectorOf(spec)}`}`),
        hint: 'Keep a pool that is enabled, is assigned automatically, and has a nodeSelector that fits those nodes.',
      },
    ];
  });
}

export function spelled(cidr = ''): string {
  return parseRanges([cidr]).map(canonical)[0] ?? cidr;
}

export function isSameRange(a: string | undefined, b: string | undefined): boolean {
  return spelled(a) === spelled(b);
}

export function wantedPools(objects: readonly KubeObject[]): Pool[] | undefined {
  const spec = findObject(objects, INSTALLATION.kind, 'default')?.spec;
  const { cni, calicoNetwork } = effectiveInstallation(spec, undefined, {});
  if (!spec || cni.ipam.type !== 'Calico') return undefined;
  return Array.isArray(dig(spec, 'calicoNetwork', 'ipPools')) ? calicoNetwork.ipPools : [];
}

export const livePools = (objects: readonly KubeObject[]): KubeObject[] =>
  objects.filter(({ kind }) => kind === IP_POOL.kind);

/** Whether every node has a pool. Of those with one CIDR, an IPPool that is `written` counts, then the Installation's. */
export function poolsForNodes(
  objects: readonly KubeObject[],
  nodes: readonly Node[],
  written: readonly KubeObject[] = [],
): Problem[] {
  const wanted = wantedPools(objects);
  if (!wanted) return [];
  const [live = [], own = []] = [objects, written].map((each) => livePools(each).map(({ spec }) => spec));
  const specs = distinctBy([...live, ...wanted.map(poolSpecOf), ...own], (spec) => spelled(textAt(spec, 'cidr')));
  return unusablePools(specs, nodes.filter(runsLinuxPods));
}

/** An IPPool that is written as an object meets no rule of the values. */
export function overlappingPools(
  objects: readonly KubeObject[],
  written: readonly KubeObject[],
  facts: ClusterFacts,
): Problem[] {
  const own = livePools(written).filter(({ spec }) => !dig(spec, 'disabled'));
  const ranges = own.map((pool) => ({
    cidr: textAt(pool, 'spec', 'cidr') ?? '',
    path: idOf(pool),
    idle: Boolean(whyClosed(pool.spec)),
  }));
  const others = [
    ...livePools(objects).map(({ spec }) => textAt(spec, 'cidr') ?? ''),
    ...(wantedPools(objects) ?? []).map(({ cidr }) => cidr),
  ]
    .filter((cidr) => !ranges.some((each) => isSameRange(each.cidr, cidr)))
    .map((cidr) => ({ cidr, path: '' }));
  const { issues } = sortOutcomes(checkPodRanges([...distinctValues(others), ...ranges], facts));
  return issues.flatMap(({ path, ...issue }) => (path ? { ...issue, object: String(path) } : []));
}

/** The live pools that are not as the Installation has them, each with the fields as they should be. */
export function stalePools(objects: readonly KubeObject[]): { pool: KubeObject; wanted: Values; words: string }[] {
  return (wantedPools(objects) ?? []).flatMap((each) => {
    const pool = livePools(objects).find(({ spec }) => isSameRange(each.cidr, textAt(spec, 'cidr')));
    // The operator always writes both modes.
    if (!pool || !(textAt(pool, 'spec', 'ipipMode') ?? textAt(pool, 'spec', 'vxlanMode'))) return [];
    const { cidr: _, ...fields } = poolSpecOf(each);
    const live = (key: string): unknown =>
      dig(pool, 'spec', key) ??
      (key.endsWith('Mode') && key !== 'assignmentMode'
        ? 'Never'
        : typeof fields[key] === 'boolean'
          ? false
          : fields[key]);
    const differing = Object.entries(fields).filter(
      ([key, value]) => value !== undefined && String(live(key)) !== String(value),
    );
    const words = differing.map(([key, value]) => `${key} is ${live(key)}, not ${value}`).join('; ');
    return differing.length > 0 ? { pool, wanted: Object.fromEntries(differing), words } : [];
  });
}

/** Whether any of the present pools is changed or removed. */
export function altersPools(now: readonly Pool[], then: readonly Pool[]): boolean {
  return now.some((pool) => {
    const next = then.find(({ cidr }) => isSameRange(cidr, pool.cidr));
    return !next || !isDeepStrictEqual(poolSpecOf(pool), poolSpecOf(next));
  });
}
