// The shared rules, for a chart of which only its profile says where it keeps the cluster's CIDRs.
import { contains, familyOf, parseRange, parseRanges } from '../../common/cidr.ts';
import { valueAt } from '../../common/paths.ts';
import type { DetectedValue, Outcomes, PodRange, Profile, RangeKeys, RuleInput, Values } from '../../model/index.ts';
import { checkMtu } from './mtu.ts';
import {
  checkInsideCluster,
  checkNodesHaveRanges,
  checkPodRanges,
  invalidRange,
  lacking,
  parsed,
  rangesToTake,
} from './pod-ranges.ts';

function pathsOf(keys: RangeKeys | undefined, values: Values): string[] {
  return !keys || (keys.if && !valueAt(values, keys.if)) ? [] : [keys.value, keys.ipv6Value ?? []].flat();
}

/** A key takes a list, or text with commas. */
export function declaredRanges(
  keys: RangeKeys | undefined,
  { values, defaults }: Pick<RuleInput, 'values' | 'defaults'>,
): PodRange[] {
  return pathsOf(keys, values).flatMap((path) => {
    const written = valueAt(values, path) ?? [];
    const defaulted = String(written) === String(valueAt(defaults, path));
    if (Array.isArray(written))
      return written.map((cidr, index) => ({ cidr: String(cidr), path: `${path}[${index}]`, defaulted }));
    return (String(written).match(/[^\s,]+/g) ?? []).map((cidr) => ({ cidr, path, defaulted }));
  });
}

function take(what: string, cidrs: string[], keys: RangeKeys | undefined, subject: RuleInput): DetectedValue[] {
  return pathsOf(keys, subject.values).flatMap((path, index, all) => {
    const own = cidrs.filter((cidr) => all.length === 1 || (familyOf(cidr) === 'IPv6') === (index === 1));
    return own.length > 0 ? { what, path, value: Array.isArray(valueAt(subject.values, path)) ? own : own.join() } : [];
  });
}

export function takeDeclaredRanges(profile: Profile, subject: RuleInput): DetectedValue[] {
  const { what, cidrs } = rangesToTake(subject.facts, profile);
  // A cluster that does not say its service CIDR is known only by the API server's own address.
  const services = parseRanges(subject.facts.serviceCidrs).filter(({ first, last }) => first !== last);
  return [
    ...take(what, cidrs, profile.podCidr, subject),
    ...take(
      "the cluster's service CIDR",
      services.map(({ text }) => text),
      profile.serviceCidr,
      subject,
    ),
  ];
}

function* checkServiceRanges(ranges: readonly PodRange[], { facts }: RuleInput): Outcomes {
  if (ranges.length > 0 && !facts.serviceCidrs)
    yield lacking('service-range-differs', 'the service CIDR', '--service-cidr');
  for (const { cidr, path } of ranges) if (!parseRange(cidr)) yield invalidRange(path, cidr);
  for (const { range, cidr, path } of parsed(ranges)) {
    const own = parseRanges(facts.serviceCidrs).filter(({ family }) => family === range.family);
    if (own.length === 0 || own.some((each) => contains(range, each))) continue;
    const wanted = own.map(({ text }) => text).join(' or ');
    const message = `${cidr} does not hold the cluster's Service addresses, ${wanted}.`;
    yield {
      rule: 'service-range-differs',
      path,
      message,
      hint: "Set it to the cluster's service CIDR.",
      wanted,
      found: cidr,
    };
  }
}

export function* checkDeclared(profile: Profile, subject: RuleInput): Outcomes {
  const [{ values, facts }, { nodePodCidrs, dataPath }] = [subject, profile];
  const pods = declaredRanges(profile.podCidr, subject);
  yield* checkPodRanges(pods, facts);
  yield* checkInsideCluster(pods, facts, 'warning');
  yield* checkServiceRanges(declaredRanges(profile.serviceCidr, subject), subject);
  const unless = typeof nodePodCidrs === 'object' ? nodePodCidrs.unless : undefined;
  if (nodePodCidrs && !(unless && valueAt(values, unless))) yield* checkNodesHaveRanges(unless ?? '', facts);
  if (!dataPath?.mtuValue) return;
  const { mtuValue: path, name = 'the tunnel', overhead: bytes } = dataPath;
  const hasIpv6 = pods.some(({ cidr }) => familyOf(cidr) === 'IPv6');
  yield* checkMtu(
    { path, mtu: Number(valueAt(values, path)), tunnel: bytes ? { name, bytes } : undefined, hasIpv6 },
    facts,
  );
}
