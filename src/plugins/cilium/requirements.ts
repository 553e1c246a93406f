import { valueAt } from '../../common/paths.ts';
import { atLeast } from '../../common/versions.ts';
import type { Issue, Values } from '../../model/index.ts';

/** A switch that is on or off, a key that holds something or nothing, or one of some words. */
type Condition = boolean | 'set' | 'empty' | readonly string[];

export type Conditions = Record<string, Condition>;

/** Settings that are refused unless others go with them. */
export interface Requirement {
  when: Conditions;
  /** Further conditions, which a finding does not name. */
  where?: Conditions;
  /** Each one that is not met is a finding. */
  needs: Conditions;
  /** The finding stands at the needed key, not at the first of `when`. A key that must be set always does. */
  atNeed?: boolean;
  since?: string;
  /** The first version without it. */
  until?: string;
  /** The first version for which upstream's source did not confirm it, and it is a warning. */
  unsureSince?: string;
}

export function isOn(values: Values, path: string): boolean {
  return String(valueAt(values, path)) === 'true';
}

/** As a template's `if` sees it. */
export function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

function meets(values: Values, [path, condition]: [string, Condition]): boolean {
  if (typeof condition === 'boolean') return isOn(values, path) === condition;
  if (typeof condition === 'string') return isSet(valueAt(values, path)) === (condition === 'set');
  return condition.includes(String(valueAt(values, path) ?? ''));
}

export function holds(values: Values, conditions: Conditions): boolean {
  return Object.entries(conditions).every((entry) => meets(values, entry));
}

export function keysIn(requirements: readonly Requirement[]): string[] {
  return requirements.flatMap(({ when, where, needs }) => Object.keys({ ...when, ...where, ...needs }));
}

function spelled(values: Values, [path, condition]: [string, Condition]): string {
  if (typeof condition === 'string') return condition === 'set' ? path : `no ${path}`;
  return `${path}: ${typeof condition === 'boolean' ? condition : valueAt(values, path)}`;
}

/** `verdict` opens each message, as in "The chart refuses". */
export function* checkRequirements(
  verdict: string,
  requirements: readonly Requirement[],
  values: Values,
  version: string,
): Generator<Issue> {
  for (const { when, where, needs, atNeed, since, until, unsureSince } of requirements) {
    const applies = (!since || atLeast(version, since)) && !(until && atLeast(version, until));
    if (!applies || !holds(values, { ...when, ...where })) continue;
    const causes = Object.keys(when);
    const given = Object.entries(when).map((entry) => spelled(values, entry));
    const isUnsure = unsureSince !== undefined && atLeast(version, unsureSince);
    for (const [key, need] of Object.entries(needs).filter((entry) => !meets(values, entry))) {
      const wanted = typeof need === 'object' ? need.join(' or ') : String(need);
      const fix = need === 'empty' ? `Remove ${key}` : `Set ${key}${need === 'set' ? '' : ` to ${wanted}`}`;
      yield {
        rule: need === 'set' ? 'missing-key' : 'conflicting-values',
        ...(isUnsure && { severity: 'warning' }),
        path: atNeed || need === 'set' ? key : (causes[0] ?? key),
        message: `${verdict} ${given.join(' and ')} unless ${key} is ${wanted}.${isUnsure ? ` That may have changed in ${unsureSince}.` : ''}`,
        hint: `${fix}, or change ${causes.join(' or ')}.`,
      };
    }
  }
}
