import { isHook } from '../../model/objects.ts';
import { referencesOf } from '../references.ts';
import type { Actor, Scene } from '../scene.ts';
import { FixCost, type Need, type Step } from './steps.ts';

/** Helm creates ordinary objects only after the pre-install hooks have finished. */
export function preHookNeeds({ id, spec }: Actor, release: Step, { objects, facts }: Scene): Need[] {
  if (facts.installed) return [];
  const idsOf = (hooks: boolean): string[] =>
    objects.filter((each) => isHook(each) === hooks).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const required = referencesOf(spec).flatMap(({ kind, name, optional }) => (optional ? [] : `${kind}/${name}`));
  const missing = required.find((each) => idsOf(false).includes(each) && !idsOf(true).includes(each));
  if (!missing) return [];
  const hint = `Make ${missing} a pre-install hook too, or make ${id} a post-install hook.`;
  return [{ anyOf: [release], reason: `it uses ${missing}`, fix: { hint, object: id, cost: FixCost.oneValue } }];
}
