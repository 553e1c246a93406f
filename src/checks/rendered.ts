import { isMapping, mappingsAt } from '../common/data.ts';
import { startsWith, stepsOf } from '../common/paths.ts';
import { kindOf } from '../common/secrets.ts';
import { joinVerdicts } from '../common/verdicts.ts';
import { idOf } from '../manifests/objects.ts';
import { containersOf, podSpecOf } from '../manifests/workloads.ts';
import type { Finding, Severity, Verdict } from '../model/findings.ts';
import type { KubeObject } from '../model/objects.ts';
import type { Profile, ProfileSource } from '../model/profile.ts';
import type { ClusterFacts } from '../model/snapshot.ts';
import { isKnown } from '../patch/roles.ts';
import type { Patched } from '../patch/stream.ts';
import { genericPlugin, pluginNamed, plugins } from '../plugins/registry.ts';
import { type Check, findingOf, runRules, sortOutcomes } from './engine.ts';
import { applyWaivers, type RuleOptions } from './policy.ts';
import { resolveVersion } from './version.ts';

export interface RenderedChecks {
  /** The recognised plugin's own when absent. */
  profile?: Profile;
  profiles: ProfileSource;
  /** The plugin's version: one that has been checked, or one as the user typed it. */
  version?: string;
  requested?: string;
  facts: ClusterFacts;
  rules: RuleOptions;
}

function profileMismatch({ name, plugin }: Profile, found: string): Finding {
  return {
    rule: 'profile-mismatch',
    severity: 'error',
    message: `The profile ${name} is for ${pluginNamed(plugin).title}, but the chart rendered ${pluginNamed(found).title}.`,
    hint: `Use a profile such as ${found}.`,
  };
}

/** The rules on what the values rendered to. */
export async function checkPatched(
  patched: Patched,
  { profile: given, profiles, requested, ...checks }: RenderedChecks,
): Promise<Verdict> {
  const { objects, findings } = patched;
  // A chart may hold a plugin's configuration and leave its workloads to another.
  const found =
    patched.plugin === genericPlugin
      ? plugins.find(({ configuration }) => configuration.recover(objects))
      : patched.plugin;
  const profile = given ?? (await profiles.load((found ?? genericPlugin).name));
  const plugin = pluginNamed(profile.plugin);
  const mismatch = found && ![plugin, found].includes(genericPlugin) && plugin !== found;
  if (mismatch) return joinVerdicts({ findings: [...findings, profileMismatch(profile, found.name)] });
  const { version, ...ofVersion } = requested
    ? resolveVersion({ plugin, profile, requested, rules: checks.rules })
    : { version: checks.version };
  return joinVerdicts({ findings }, ofVersion, checkRendered({ ...checks, plugin, profile, objects, version }));
}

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

// How Go's templates print a whole number of a million or more that was read from a file.
const EXPONENT = /^(?:(--?[\w.-]+)=)?-?\d(\.\d+)?e\+(0[6-9]|[12]\d)$/;

/** Each setting that should be plain text and is not, with a phrase that names it. */
function oddSettings(object: KubeObject): [name: string, value: unknown][] {
  const odd: [string, unknown][] = [];
  const look = (kind: string, name: unknown, value: unknown): void => {
    if (typeof value === 'string' ? EXPONENT.test(value) : (value ?? null) !== null)
      odd.push([`${kind} ${name}`, value]);
  };
  if (object.kind === 'ConfigMap' && object.apiVersion === 'v1' && isMapping(object.data)) {
    for (const key of Object.keys(object.data)) look('The entry', key, object.data[key]);
  }
  for (const container of containersOf(podSpecOf(object))) {
    for (const variable of mappingsAt(container, 'env')) look('The variable', variable.name, variable.value);
    for (const word of [container.command, container.args].flat()) look('An argument of', container.name, word);
  }
  return odd;
}

/** Numbers that changed type or form on their way through a template. */
export function* checkRenderedNumbers(objects: readonly KubeObject[], exponents: Severity): Generator<Finding> {
  for (const object of objects) {
    for (const [name, value] of oddSettings(object)) {
      if (typeof value !== 'string') {
        const message = `${name} was rendered as ${kindOf(value)}, but Kubernetes takes only text there.`;
        const hint = 'Put quotes around the value; if it has them, the template needs `| quote`.';
        yield { rule: 'rendered-not-text', severity: 'error', message, hint, object: idOf(object) };
      } else {
        const message = `${name} was rendered with an exponent, which a program that wants a whole number cannot read.`;
        const hint =
          'Helm does this to large numbers from a file. Put quotes around the number, or give it with --set.';
        yield { rule: 'rendered-exponent', severity: exponents, message, hint, object: idOf(object) };
      }
    }
  }
}

/** Joins the two checks of one run. What both found is said once, with the file's position and the object. */
export function joinChecks(ofValues: Verdict, ofRendered: Verdict): Verdict {
  const twinIn = ({ findings }: Verdict, { rule, path }: Finding): Finding | undefined =>
    findings.find((other) => path !== undefined && other.rule === rule && other.path === path);
  const joined = ofValues.findings.map((finding) => {
    const twin = twinIn(ofRendered, finding);
    return twin
      ? { ...finding, object: twin.object, severity: twin.severity === 'error' ? twin.severity : finding.severity }
      : finding;
  });
  const isNew = ({ rule }: { rule: string }): boolean => !ofValues.notChecked.some((other) => other.rule === rule);
  return joinVerdicts(
    { findings: joined, notChecked: ofValues.notChecked },
    {
      findings: ofRendered.findings.filter((each) => !twinIn(ofValues, each)),
      notChecked: ofRendered.notChecked.filter((each) => each.flag && isNew(each)),
    },
  );
}
