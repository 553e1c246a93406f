import type { PoolSettings } from '../model/configuration.ts';
import type { ClusterFacts } from '../model/facts.ts';
import { familyOf } from './ranges.ts';

/** The ranges for values that name none: the cluster's, else the profile's, else `fallback`. */
export function rangesToTake(
  { podCidrs = [] }: ClusterFacts,
  profile: PoolSettings,
  fallback: string[] = [],
): { what: string; cidrs: string[] } {
  const fitting = podCidrs.filter((cidr) => profile.families?.includes(familyOf(cidr)) ?? true);
  if (podCidrs.length > 0) return { what: "the cluster's pod range", cidrs: fitting.length > 0 ? fitting : podCidrs };
  return { what: "the profile's default pod range", cidrs: profile.defaultPodCidrs ?? fallback };
}
