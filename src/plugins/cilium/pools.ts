import { parsed, rangesToTake, wrongFamily } from '../../checks/network/pod-ranges.ts';
import { FAMILIES, type Family, familyOf, parseRanges } from '../../common/cidr.ts';
import { dig, textAt } from '../../common/data.ts';
import { valueAt } from '../../common/paths.ts';
import { atLeast } from '../../common/versions.ts';
import type { DetectedValue, Issue, PodRange, PoolSettings, RuleInput, Values } from '../../model/index.ts';

// The operator keeps a bitmap of each IPv6 pool's node CIDRs, and limits its size.
const MOST_IPV6_NODE_BITS = 16;

export const listKey = (family: Family): string => `ipam.operator.clusterPool${family}PodCIDRList`;
export const maskKey = (family: Family): string => `ipam.operator.clusterPool${family}MaskSize`;

export function familiesOn(values: Values): Family[] {
  return FAMILIES.filter((family) => dig(values, family.toLowerCase(), 'enabled') === true);
}

export function chainingMode(values: Values): string {
  return textAt(values, 'cni', 'chainingMode') ?? (textAt(values, 'cni', 'chainingTarget') ? 'generic-veth' : 'none');
}

export type Settings = Pick<RuleInput, 'values' | 'version'>;

/** From 1.19 on, `eni.enabled` also chooses the IPAM mode and the default routing mode. */
export function impliesEni({ values, version }: Settings): boolean {
  return dig(values, 'eni', 'enabled') === true && atLeast(version, '1.19');
}

export function ipamMode(settings: Settings): string {
  return impliesEni(settings) ? 'eni' : (textAt(settings.values, 'ipam', 'mode') ?? 'cluster-pool');
}

/** Who gives pods their addresses; `chained` when another plugin does. */
export function addressSource(settings: Settings): string {
  return ['none', 'portmap'].includes(chainingMode(settings.values)) ? ipamMode(settings) : 'chained';
}

export function rangesOf({ values, defaults }: RuleInput, family: Family): PodRange[] {
  const path = listKey(family);
  const written = valueAt(values, path) ?? [];
  const defaulted = String(written) === String(valueAt(defaults, path));
  if (Array.isArray(written))
    return written.map((cidr, index) => ({ cidr: String(cidr), path: `${path}[${index}]`, defaulted }));
  return (String(written).match(/[^\s,]+/g) ?? []).map((cidr) => ({ cidr, path, defaulted }));
}

function pooledFamilies(input: RuleInput): Family[] {
  return addressSource(input) === 'cluster-pool' ? familiesOn(input.values) : [];
}

export function podRanges(input: RuleInput): PodRange[] {
  return pooledFamilies(input).flatMap((family) => rangesOf(input, family));
}

export function takePodRanges(input: RuleInput, given: Values, profile: PoolSettings): DetectedValue[] {
  const { values, facts } = input;
  const { what, cidrs } = rangesToTake(facts, profile);
  return pooledFamilies(input).flatMap((family): DetectedValue[] => {
    const ranges = parseRanges(cidrs.filter((cidr) => familyOf(cidr) === family));
    if (ranges.length === 0 || valueAt(given, listKey(family)) !== undefined) return [];
    const list = { what, path: listKey(family), value: ranges.map(({ text }) => text) };
    const mask = Math.min(...ranges.map(({ prefix }) => prefix)) + MOST_IPV6_NODE_BITS;
    const needsMask =
      family === 'IPv6' &&
      valueAt(given, maskKey(family)) === undefined &&
      mask < Number(valueAt(values, maskKey(family)));
    return needsMask ? [list, { what: `a node's share of ${what}`, path: maskKey(family), value: mask }] : [list];
  });
}

export function* checkPools(input: RuleInput): Generator<Issue> {
  for (const family of pooledFamilies(input)) {
    const ranges = rangesOf(input, family);
    if (ranges.length === 0) {
      yield {
        rule: 'missing-key',
        path: listKey(family),
        message: `${family} is on, and has no CIDR for pods.`,
        hint: 'List one.',
      };
    }
    const mask = Number(valueAt(input.values, maskKey(family)));
    for (const each of parsed(ranges)) {
      const { prefix } = each.range;
      const most = family === 'IPv4' ? 32 : Math.min(128, prefix + MOST_IPV6_NODE_BITS);
      if (each.range.family !== family) yield wrongFamily(each, family);
      else if (mask < prefix || mask > most) {
        const [wanted, message] = [`${prefix} to ${most}`, `${each.cidr} cannot be cut into a /${mask} for each node.`];
        yield {
          rule: 'block-size',
          path: maskKey(family),
          message,
          hint: `Use ${wanted}.`,
          wanted,
          found: String(mask),
        };
      }
    }
  }
}
