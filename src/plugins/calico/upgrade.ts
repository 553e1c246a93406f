import { canonical, parseRange } from '../../common/cidr.ts';
import { dig, textAt } from '../../common/data.ts';
import { findObject } from '../../manifests/objects.ts';
import type { KubeObject, NetworkSetting, Problem, Transition } from '../../model/index.ts';
import { effectiveInstallation, type Installation } from './effective.ts';
import { isSameRange } from './pools.ts';
import { INSTALLATION, IP_POOL } from './recognition.ts';
import { NETWORK, POOLS } from './setup.ts';

interface LivePool {
  name?: string;
  cidr: string;
  blockSize: unknown;
}

function effectiveIn(objects: readonly KubeObject[], { version, facts }: Transition): Installation | undefined {
  const installation = findObject(objects, INSTALLATION.kind, 'default');
  return installation && effectiveInstallation(installation.spec, version, facts);
}

function listsPools(objects: readonly KubeObject[]): boolean {
  return Array.isArray(dig(findObject(objects, INSTALLATION.kind, 'default'), 'spec', 'calicoNetwork', 'ipPools'));
}

function spelled(cidr: string): string {
  const range = parseRange(cidr);
  return range ? canonical(range) : cidr;
}

export function settings(objects: readonly KubeObject[], transition: Transition): NetworkSetting[] {
  const installation = effectiveIn(objects, transition);
  if (!installation) return [];
  const { cni, kubernetesProvider, calicoNetwork: network } = installation;
  const disruptive = (what: string, path: string, value: unknown): NetworkSetting => ({
    what,
    path,
    value: value?.toString(),
    change: 'disruptive',
  });
  return [
    { what: 'CNI plugin', path: 'installation.cni.type', value: cni.type, change: 'fixed' },
    { what: 'IPAM plugin', path: 'installation.cni.ipam.type', value: cni.ipam.type, change: 'fixed' },
    {
      what: 'provider',
      path: 'installation.kubernetesProvider',
      value: kubernetesProvider || undefined,
      change: 'fixed',
    },
    disruptive('MTU', `${NETWORK}.mtu`, network.mtu),
    disruptive('data plane', `${NETWORK}.linuxDataplane`, network.linuxDataplane),
    disruptive('use of BGP', `${NETWORK}.bgp`, network.bgp),
    ...network.ipPools.map(({ cidr, encapsulation }, index) =>
      disruptive(`encapsulation of pool ${spelled(cidr)}`, `${POOLS}[${index}].encapsulation`, encapsulation),
    ),
  ];
}

/** Calico's API server moves a pool's labels into an annotation. */
export function isOperators({ metadata: { labels, annotations } }: KubeObject): boolean {
  const marks = JSON.stringify(labels ?? {}) + (annotations?.['projectcalico.org/metadata'] ?? '');
  return /"app\.kubernetes\.io\/managed-by": ?"tigera-operator"/.test(marks);
}

/** The pools that the operator made and would delete. Where none can be read, its own list stands for them. */
function livePools(transition: Transition): LivePool[] {
  const { before, established } = transition;
  const pools = before.filter(({ kind }) => kind === IP_POOL.kind);
  if (pools.length === 0)
    return established && listsPools(before) ? (effectiveIn(before, transition)?.calicoNetwork.ipPools ?? []) : [];
  return pools.filter(isOperators).map(({ metadata, spec }) => ({
    name: metadata.name,
    cidr: textAt(spec, 'cidr') ?? '',
    blockSize: dig(spec, 'blockSize'),
  }));
}

export function guardPools(transition: Transition): Problem[] {
  const installation = effectiveIn(transition.after, transition);
  if (!installation) return [];
  // Once pools exist, the operator reads a missing list as an empty one.
  const kept = listsPools(transition.after) ? installation.calicoNetwork.ipPools : [];
  return livePools(transition).flatMap(({ name, cidr, blockSize }): Problem[] => {
    const index = kept.findIndex((pool) => isSameRange(pool.cidr, cidr));
    const next = kept[index];
    const about = { object: name && `${IP_POOL.kind}/${name}` } as const;
    if (!next) {
      const message = `The live pool ${cidr} is not in the new configuration, so the operator would delete it under its pods.`;
      return [
        {
          ...about,
          rule: 'pool-removed',
          path: POOLS,
          message,
          hint: `List it in ${POOLS}; a new pool can go beside it.`,
        },
      ];
    }
    // A chart may look names up in the cluster, so only one that the values give is certain.
    const newName = textAt(transition.values, ...POOLS.split('.'), index, 'name');
    const [key, from, to] =
      newName && name && newName !== name
        ? ['name', name, newName]
        : ['blockSize', blockSize ?? next.blockSize, next.blockSize];
    if (from === to) return [];
    const message = `The ${key} of the live pool ${cidr} would change from ${from} to ${to}.`;
    return [
      {
        ...about,
        rule: 'pool-changed',
        path: `${POOLS}[${index}].${key}`,
        message,
        hint: `Keep ${key}: ${from}, and add a second pool instead.`,
      },
    ];
  });
}
