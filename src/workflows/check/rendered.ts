import type { Finding, Verdict } from '../../model/findings.ts';
import { idOf, type KubeObject } from '../../model/objects.ts';
import { isKnown } from '../../model/plugin.ts';
import { checkRenderedNumbers } from '../../profiles/rules/rendered.ts';
import { stepsOf } from '../../values/paths.ts';
import { startsWith } from '../../values/source.ts';
import type { Check } from './rules.ts';
import { findingOf, runRules, sortOutcomes } from './rules.ts';
import { resolveVersion } from './version.ts';
import { applyWaivers } from './waivers.ts';

export interface RenderedCheck extends Check {
  objects: readonly KubeObject[];
}

/** The same rules, on the values that the objects show. A version that is given has been through `resolveVersion`. */
export function checkRendered(check: RenderedCheck): Verdict {
  const { plugin, profile, objects, rules } = check;
  const { configuration } = plugin;
  const numbers = [...checkRenderedNumbers(objects, isKnown(plugin) ? 'error' : 'warning')];
  const recovered = configuration.recover(objects, check.version);
  if (!recovered) {
    const unseen = { rule: 'profile-constraint', reason: 'the rendered objects do not show the values' };
    return { findings: applyWaivers(numbers, profile, rules), notChecked: profile.constraints?.length ? [unseen] : [] };
  }

  const version = check.version ?? recovered.version;
  const outcomes = [...(recovered.outcomes ?? []), ...runRules({ ...check, version, values: recovered.values })];
  const { issues, notChecked } = sortOutcomes(outcomes);
  const findings = issues.flatMap((issue) => {
    const holder = recovered.holders.find(([path]) => startsWith(stepsOf(issue.path), stepsOf(path)));
    if (!holder)
      notChecked.push({ rule: issue.rule, reason: `the rendered objects do not show ${findingOf(issue).path}` });
    return holder ? [{ ...findingOf(issue), object: idOf(holder[1]) }] : [];
  });
  // An image's tag only suggests the chart's version, which is too little to refuse on unless a profile limits it.
  const ofVersion = check.version || !version ? [] : resolveVersion({ ...check, requested: version }).findings;
  const doubts = ofVersion.map(
    (each): Finding => (each.severity === 'error' && !profile.versions ? { ...each, severity: 'warning' } : each),
  );
  return { findings: [...doubts, ...applyWaivers([...numbers, ...findings], profile, rules)], notChecked };
}
