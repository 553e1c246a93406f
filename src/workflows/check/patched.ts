import type { ClusterFacts } from '../../model/facts.ts';
import type { Finding, Verdict } from '../../model/findings.ts';
import { joinVerdicts } from '../../model/findings.ts';
import type { Profile, ProfileSource } from '../../model/profile.ts';
import { genericPlugin, pluginNamed, plugins } from '../../plugins/registry.ts';
import type { Patched } from '../post-render/patch-stream.ts';
import { checkRendered } from './rendered.ts';
import { resolveVersion } from './version.ts';
import type { RuleOptions } from './waivers.ts';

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
