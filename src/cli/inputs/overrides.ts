import { badInput } from '../../model/errors.ts';
import { OVERRIDABLE } from '../../workflows/guards/overrides.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';

/** The guards that `--allow` names. */
export function allowedRules({ allow = [] }: Settings): string[] {
  const rules = commaSeparated(allow);
  const unknown = rules.find((rule) => !OVERRIDABLE.includes(rule));
  if (unknown === undefined) return rules;
  const message = `--allow ${JSON.stringify(unknown)} names no guard that can be overridden.`;
  throw badInput({ rule: 'usage', message, hint: `Use one of: ${OVERRIDABLE.join(', ')}.` });
}
