import { dig } from '../../common/data.ts';
import type { PodRange, RuleInput } from '../../model/index.ts';
import { effectiveInstallation, type Installation, type Network, type Pool } from './effective.ts';

export const NETWORK = 'installation.calicoNetwork';
export const POOLS = `${NETWORK}.ipPools`;
export const ENDPOINT = { host: 'kubernetesServiceEndpoint.host', port: 'kubernetesServiceEndpoint.port' };

/** Values as the rules look at them. */
export interface Setup extends RuleInput {
  spec: Installation;
  network: Network;
  /** Each with its values path; those without a CIDR are left out. */
  pools: [path: string, pool: Pool][];
  /** The values list no pool, so `pools` are the operator's choice. */
  hasDefaultPools: boolean;
}

/** None when the values install no Installation. */
export function setupOf(subject: RuleInput): Setup | undefined {
  const { values, version, facts } = subject;
  if (!dig(values, 'installation', 'enabled')) return undefined;
  const spec = effectiveInstallation(values.installation, version, facts);
  const pools = spec.calicoNetwork.ipPools.map((pool, index): [string, Pool] => [`${POOLS}[${index}]`, pool]);
  return {
    ...subject,
    spec,
    network: spec.calicoNetwork,
    pools: pools.filter(([, { cidr }]) => cidr !== ''),
    hasDefaultPools: !Array.isArray(dig(values, 'installation', 'calicoNetwork', 'ipPools')),
  };
}

export function isForLoadBalancers({ allowedUses }: Pool): boolean {
  return allowedUses.includes('LoadBalancer');
}

export function rangesOf({ pools, hasDefaultPools }: Setup): PodRange[] {
  return pools.map(([path, pool]) => ({
    cidr: pool.cidr,
    path: `${path}.cidr`,
    defaulted: hasDefaultPools,
    idle: pool.disableNewAllocations === true || isForLoadBalancers(pool),
  }));
}
