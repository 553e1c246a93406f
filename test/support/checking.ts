import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { loadBuiltIn } from '../../scripts/embed-profiles.mjs';
import { applyPolicy } from '../../src/checks/policy.ts';
import { NO_OVERRIDES } from '../../src/plugins/catalogue.ts';
import { plugins } from '../../src/plugins/registry.ts';
import { loadProfile } from '../../src/profiles/load.ts';
import { directivesIn } from '../../src/values/directives.ts';
import { readValues } from '../../src/values/read.ts';
import { validate } from '../../src/workflows/validate.ts';

export const builtIn = loadBuiltIn(fileURLToPath(new URL('../../profiles', import.meta.url)), loadProfile, plugins);

export const profileNamed = (name) => builtIn.find((profile) => profile.name === name);

/** A team's own profile, read from `files`, which maps absolute paths to text. */
export function ownProfile(files, file = Object.keys(files)[0]) {
  return loadProfile(file, files[file], { plugins, builtIn, read: (path) => files[path], exists: existsSync });
}

/** What `validate` makes of one values file, in this process. `profile` is a name or a profile. */
export function check(yaml, { profile, version, facts = {}, rules = {}, strict = false, ...options } = {}) {
  const read = () => {
    const layers = [readValues('values.yaml', yaml), ...(options.over ?? [])];
    const policy = { ...NO_OVERRIDES, waivers: directivesIn(layers).waivers, strict, ...rules };
    return { layers, version: version && { text: version }, profile: profile?.name ?? profile, policy };
  };
  const profiles = { builtIn, load: async (name) => (profile?.name ? profile : profileNamed(name)) };
  return validate([{ name: 'values.yaml', read }], { profiles, facts, ...options });
}

/** Each finding as `severity rule path`. */
export const brief = ({ findings }) =>
  findings.map(({ severity, rule, path }) => [severity, rule, path].join(' ').trim());

/** What checks found, as it is reported when nothing is overridden. */
export const reported = (draft) => ({ ...draft, ...applyPolicy(draft, NO_OVERRIDES) });
