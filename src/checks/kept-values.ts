import { stepsOf } from '../common/paths.ts';
import { blocks } from '../common/verdicts.ts';
import { noteOn, wasDeployed } from '../manifests/revisions.ts';
import type { Finding } from '../model/index.ts';
import { type ChosenValues, layerGiving } from '../values/layers.ts';
import type { Context } from './context.ts';
import { rulesWith } from './policy.ts';

/** A value that is kept from the release is in none of the user's files, so its refusal must say where it is. */
export function explainKeptValues(
  findings: Finding[],
  { request, state: { running } }: Omit<Context, 'rendered'>,
  { layers, reusedFrom }: ChosenValues,
): Finding[] {
  if (!running || !reusedFrom || request.mode === 'rollback') return findings;
  const checked = running.revisions.findLast((each) => noteOn(each) && wasDeployed(each));
  const wayBack =
    checked && checked !== running.current && !request.companion
      ? ` Or go back to the last revision that cnistrap deployed, with \`cnistrap rollback ${checked.number}\`.`
      : '';
  const advice = `The value is kept from ${reusedFrom}, and --reuse-values with --set changes it alone.${wayBack}`;
  // A guard objects to a change, not to a value, and has its own way on.
  const guards = rulesWith(request.policy, 'allow');
  const isKept = ({ rule, path }: Finding): boolean =>
    !guards.includes(rule) && path !== undefined && layerGiving(layers, stepsOf(path))?.origin === reusedFrom;
  return findings.map((each) => (blocks(each) && isKept(each) ? { ...each, hint: `${each.hint} ${advice}` } : each));
}
