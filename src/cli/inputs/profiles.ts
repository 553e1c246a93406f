import { builtInProfiles } from 'cnistrap:profiles';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { LIMITS } from '../../common/limits.ts';
import type { Profile, ProfileSource } from '../../model/index.ts';
import { plugins } from '../../plugins/registry.ts';
import { builtInProfile, isProfileFile } from '../../profiles/names.ts';
import { readText } from '../files.ts';

async function loadFile(path: string): Promise<Profile> {
  const text = readText(path, LIMITS.valuesFileBytes);
  const { loadProfile } = await import('../../profiles/load.ts');
  const read = (file: string): string | undefined =>
    existsSync(file) ? readText(file, LIMITS.valuesFileBytes) : undefined;
  return loadProfile(resolve(path), text, { plugins, builtIn: builtInProfiles, read, exists: existsSync });
}

export const profileSource: ProfileSource = {
  builtIn: builtInProfiles,
  load: async (nameOrFile) =>
    isProfileFile(nameOrFile) ? loadFile(nameOrFile) : builtInProfile(nameOrFile, builtInProfiles),
};
