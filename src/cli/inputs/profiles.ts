import { builtInProfiles } from 'cnistrap:profiles';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { badInput } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Profile, ProfileSource } from '../../model/profile.ts';
import { plugins } from '../../plugins/registry.ts';
import { isProfileFile, unknownProfileHint } from '../../profiles/names.ts';
import { readText } from '../files.ts';

async function loadFile(path: string): Promise<Profile> {
  const text = readText(path, LIMITS.valuesFileBytes);
  const { loadProfile } = await import('../../profiles/load.ts');
  const read = (file: string): string | undefined =>
    existsSync(file) ? readText(file, LIMITS.valuesFileBytes) : undefined;
  return loadProfile(resolve(path), text, { plugins, builtIn: builtInProfiles, read, exists: existsSync });
}

export const profileSource: ProfileSource = {
  builtIn: () => builtInProfiles,
  async load(nameOrFile) {
    if (isProfileFile(nameOrFile)) return loadFile(nameOrFile);
    const profile = builtInProfiles.find(({ name }) => name === nameOrFile);
    if (profile) return profile;
    const message = `There is no profile named ${JSON.stringify(nameOrFile)}.`;
    throw badInput({ rule: 'unknown-profile', message, hint: unknownProfileHint(nameOrFile, builtInProfiles) });
  },
};
