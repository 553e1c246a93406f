import type { RuleOptions } from '../checks/policy.ts';
import { resolveVersion } from '../checks/version.ts';
import { refusal } from '../common/errors.ts';
import { blocks } from '../common/verdicts.ts';
import type { Constraint, Profile, VersionStatus } from '../model/profile.ts';
import type { ClusterFacts } from '../model/snapshot.ts';
import type { Values } from '../model/values.ts';
import { pluginNamed } from '../plugins/registry.ts';
import { toJsonSchema } from '../profiles/shapes/json-schema.ts';
import { defaultVersion, knownVersion, STATUSES, versionsWith } from '../profiles/versions.ts';
import { mergeLayers } from '../values/layers.ts';
import { defaultLayers } from './defaults.ts';

export interface ProfileSummary {
  name: string;
  plugin: string;
  description: string;
  defaultVersion?: string;
  versions: Record<VersionStatus, string[]>;
}

export function summarise(profile: Profile): ProfileSummary {
  const { name, plugin, description } = profile;
  const { configuration } = pluginNamed(plugin);
  const versions = Object.fromEntries(STATUSES.map((status) => [status, versionsWith(configuration, profile, status)]));
  return {
    name,
    plugin,
    description,
    defaultVersion: defaultVersion(configuration, profile),
    versions: versions as ProfileSummary['versions'],
  };
}

export function describeConstraint({
  path,
  required,
  forbidden,
  oneOf,
  minimum,
  maximum,
  within,
  unless,
}: Constraint): string {
  const limits = [
    required && !oneOf && 'set',
    forbidden && 'not set',
    oneOf?.join(' or '),
    minimum !== undefined && `at least ${minimum}`,
    maximum !== undefined && `at most ${maximum}`,
    within && `inside ${within.join(' or ')}`,
  ];
  return `${path} is ${limits.filter(Boolean).join(' and ')}${unless ? `, unless beside ${JSON.stringify(unless)}` : ''}`;
}

/** The version to describe; one that the profile does not serve is refused. */
export function servedVersion(profile: Profile, requested: string | undefined, rules: RuleOptions): string | undefined {
  const { version, findings } = resolveVersion({ plugin: pluginNamed(profile.plugin), profile, requested, rules });
  const problem = findings.find((finding) => blocks(finding));
  if (problem) throw refusal(problem);
  return version;
}

/** What `install` would put under the user's values, as a file for plain Helm. */
export function profileValues(profile: Profile, version: string | undefined, facts: ClusterFacts): Values {
  return mergeLayers(
    defaultLayers({ plugin: pluginNamed(profile.plugin), profile, version, userLayers: [], facts }).layers,
  );
}

export function valuesSchema(pluginName: string, requested: string | undefined): Values {
  const { configuration, title } = pluginNamed(pluginName);
  const version = knownVersion(configuration, requested);
  return toJsonSchema(configuration.shape(version), `Helm values for ${title} ${version}`.trim());
}
