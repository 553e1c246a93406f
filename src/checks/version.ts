import { compareVersions, parseVersion } from '../common/versions.ts';
import type { Finding, Severity, Verdict } from '../model/findings.ts';
import type { Plugin } from '../model/plugin.ts';
import type { Profile } from '../model/profile.ts';
import { isKnown } from '../patch/roles.ts';
import { defaultVersion, knownVersion, spelledInFull, statusOf, versionsWith } from '../profiles/versions.ts';
import { applyWaivers, type RuleOptions } from './policy.ts';

export interface VersionRequest {
  plugin: Plugin;
  profile: Profile;
  requested?: string;
  rules: RuleOptions;
}

function* judge({ plugin, profile, rules }: VersionRequest, version: string | undefined): Generator<Finding> {
  const { configuration, title } = plugin;
  const served = versionsWith(configuration, profile, 'served').join(', ') || 'none';
  const about = (severity: Severity, message: string, hint: string): Omit<Finding, 'rule'> => ({
    severity,
    message,
    hint,
  });
  const status = version && statusOf(configuration, profile, version);
  if (!version || !status) {
    const message = `Profile ${profile.name} does not serve ${version ? `version ${version}` : 'any version by default'}.`;
    yield {
      rule: 'version-not-served',
      ...about('error', message, `Give --version with one of: ${served}.`),
      wanted: served,
      found: version,
    };
    return;
  }
  if (status === 'preview' || parseVersion(version)?.suffix.startsWith('-')) {
    const hint = rules.allowPreview ? 'Expect changes.' : `Add --allow-preview, or use one of: ${served}.`;
    yield {
      rule: 'version-preview',
      ...about(rules.allowPreview ? 'info' : 'error', `${version} is a preview under profile ${profile.name}.`, hint),
    };
  }
  if (status === 'deprecated') {
    yield {
      rule: 'version-deprecated',
      ...about('warning', `Profile ${profile.name} deprecates ${version}.`, `Move to one of: ${served}.`),
    };
  }
  const known = knownVersion(configuration, version);
  if (compareVersions(known, version) !== 0) {
    const message = `cnistrap does not know ${title} ${version}, so the keys and rules of ${known} apply.`;
    yield { rule: 'version-unknown', ...about('info', message, 'A newer cnistrap may know it.') };
  }
}

/** The version to use, spelled as its chart spells it. A chart that cnistrap does not know has none unless one is given. */
export function resolveVersion(request: VersionRequest): { version: string | undefined } & Verdict {
  const { plugin, profile, requested, rules } = request;
  const { configuration } = plugin;
  if (!isKnown(plugin) && !(profile.versions && requested)) return { version: requested, findings: [], notChecked: [] };
  const version = requested ? spelledInFull(configuration, requested) : defaultVersion(configuration, profile);
  return { version, findings: applyWaivers([...judge(request, version)], profile, rules), notChecked: [] };
}
