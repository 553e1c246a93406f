import { isDeepStrictEqual } from 'node:util';
import { contains, familyOf, parseRange, parseRanges } from '../common/cidr.ts';
import { distinctBy } from '../common/collections.ts';
import { dig } from '../common/data.ts';
import { EVERY, formatPath, stepsOf } from '../common/paths.ts';
import { describeValue } from '../common/secrets.ts';
import type {
  Configuration,
  Constraint,
  Issue,
  Outcomes,
  PathStep,
  PodRange,
  Profile,
  RuleInput,
  Values,
} from '../model/index.ts';
import { checkDeclared, declaredRanges } from './network/declared.ts';
import { checkEndpoint, checkEndpointUrl } from './network/endpoint.ts';

const ANY_VALUE = 'a value';

function expand(values: Values, steps: PathStep[]): PathStep[][] {
  const at = steps.indexOf(EVERY);
  if (at < 0) return [steps];
  const list = dig(values, ...steps.slice(0, at));
  return Array.isArray(list)
    ? list.flatMap((item, index) => (item === undefined ? [] : expand(values, steps.with(at, index))))
    : [];
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

/** What the constraint wants, if the value does not meet it. */
function unmet(
  { required, forbidden, oneOf, minimum, maximum, within }: Constraint,
  value: unknown,
): string | undefined {
  if (isEmpty(value)) return required ? (oneOf?.join(' or ') ?? ANY_VALUE) : undefined;
  if (forbidden) return 'nothing';
  if (oneOf && !oneOf.some((choice) => String(choice) === String(value))) return oneOf.join(' or ');
  if (minimum !== undefined && !(Number(value) >= minimum)) return `at least ${minimum}`;
  if (maximum !== undefined && !(Number(value) <= maximum)) return `at most ${maximum}`;
  const range = within && parseRange(String(value));
  const isInside = range && parseRanges(within).some((outer) => contains(outer, range));
  return within && !isInside ? `a CIDR inside ${within.join(' or ')}` : undefined;
}

function* checkConstraint(profile: string, constraint: Constraint, effective: Values): Generator<Issue> {
  for (const path of expand(effective, stepsOf(constraint.path))) {
    const beside = Object.entries(constraint.unless ?? {});
    const matches = ([key, value]: [string, unknown]): boolean =>
      isDeepStrictEqual(dig(effective, ...path.slice(0, -1), key), value);
    if (beside.length > 0 && beside.every(matches)) continue;
    const value = dig(effective, ...path);
    const wanted = unmet(constraint, value);
    if (!wanted) continue;
    const found = isEmpty(value) ? 'nothing' : describeValue(value, path);
    const fix = constraint.forbidden ? 'Remove it' : `Set it${wanted === ANY_VALUE ? '' : ` to ${wanted}`}`;
    yield {
      rule: 'profile-constraint',
      path,
      message: `Profile ${profile} wants ${wanted} at ${formatPath(path)}${isEmpty(value) ? '' : `, not ${found}`}. ${constraint.reason}`,
      hint: `${fix}, or choose another profile.`,
      wanted,
      found,
    };
  }
}

function* checkFamilies({ name, families }: Profile, ranges: PodRange[]): Generator<Issue> {
  const live = ranges.filter(({ idle }) => !idle);
  const present = [...new Set(live.map(({ cidr }) => familyOf(cidr)))].sort();
  const culprit = live.find(({ cidr }) => !families?.includes(familyOf(cidr))) ?? live[0];
  const [wanted, found] = [families?.toSorted().join(' and '), present.join(' and ')];
  if (!wanted || !culprit || wanted === found) return;
  const message = `Profile ${name} gives pods ${wanted} addresses, but the CIDRs are ${found}.`;
  const hint = 'Give a CIDR of each of those families and of no other, or choose another profile.';
  yield { rule: 'address-families', path: culprit.path, message, hint, wanted, found };
}

/** What a profile asks beyond its plugin's rules. */
export function* checkProfile(profile: Profile, configuration: Configuration, subject: RuleInput): Outcomes {
  const { apiEndpoint } = profile;
  if (apiEndpoint)
    yield* 'url' in apiEndpoint
      ? checkEndpointUrl(subject.values, apiEndpoint.url, subject.facts)
      : checkEndpoint(subject.values, apiEndpoint, subject.facts);
  yield* checkDeclared(profile, subject);
  if (profile.families)
    yield* checkFamilies(profile, [...configuration.podRanges(subject), ...declaredRanges(profile.podCidr, subject)]);
  if (!profile.constraints?.length) return;
  const effective = configuration.effective(subject);
  const breaches = profile.constraints.flatMap((constraint) => [
    ...checkConstraint(profile.name, constraint, effective),
  ]);
  // Of several limits on one value the last speaks, since a profile narrows the one that it extends.
  yield* distinctBy(breaches, ({ path }) => String(path));
}
