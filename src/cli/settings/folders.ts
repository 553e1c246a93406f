// The cnistrap.yaml of each folder, which applies to the installations in and below it.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { memoized } from '../../common/collections.ts';
import { textAt } from '../../common/data.ts';
import { badInput, CnistrapError, orError } from '../../common/errors.ts';
import { isProfileFile } from '../../profiles/names.ts';
import { isInside } from '../inputs/folders.ts';
import { readValuesFile } from '../inputs/values.ts';
import { readSettingsFile } from './file.ts';
import { checkingSettings, namesIn, repositorySettings, type SettingName, type Settings } from './table.ts';

const FILE = 'cnistrap.yaml';
/** Nothing that runs a program or fetches a chart, and no flag that reads files by paths of its own. */
const NAMES: SettingName[] = [...namesIn(checkingSettings), ...namesIn(repositorySettings)].filter(
  (name) => name !== 'setFile',
);

export function isFromSettingsFile({ sources }: Settings, name: SettingName): boolean {
  return sources?.[name]?.startsWith(`${name} in `) ?? false;
}

/** Refuses a path that a repository's file gives, and that leads neither into it nor into the working directory. */
export function assertInside(root: string, path: string, file: string): void {
  const real = existsSync(path) ? realpathSync(path) : resolve(path);
  if ([root, '.'].some((folder) => isInside(realpathSync(folder), real))) return;
  const message = `${file} names a file outside the repository.`;
  throw badInput({ rule: 'settings-file', message, hint: 'Move that file in, or name it with a flag.', file });
}

/** As `assertInside`, for a profile and every file that it extends. A circle or a missing file is the loader's to report. */
export function assertProfileInside(root: string, profile: string, file: string, seen: string[] = []): void {
  if (!isProfileFile(profile) || seen.includes(profile)) return;
  assertInside(root, profile, file);
  const parent = existsSync(profile) ? textAt(readValuesFile(profile).values, 'extends')?.trim() : undefined;
  if (parent && isProfileFile(parent))
    assertProfileInside(root, resolve(dirname(profile), parent), relative('.', profile), [...seen, profile]);
}

function withFile(outer: Settings, root: string, file: string): Settings {
  assertInside(root, file, file);
  const own = readSettingsFile(file);
  for (const path of [own.values ?? [], own.cluster ?? []].flat()) assertInside(root, path, file);
  if (own.profile) assertProfileInside(root, own.profile, file);
  const isOpen = (name: SettingName): boolean => outer[name] === undefined || isFromSettingsFile(outer, name);
  const names = NAMES.filter((name) => own[name] !== undefined && isOpen(name));
  return {
    ...outer,
    settingsFile: file,
    ...Object.fromEntries(names.map((name) => [name, own[name]])),
    sources: { ...outer.sources, ...Object.fromEntries(names.map((name) => [name, `${name} in ${file}`])) },
  };
}

/** Flags and the environment win, then the nearest file. A file that is wrong gives its error for all below it. */
export function settingsByFolder(run: Settings, root: string): (folder: string) => Settings | CnistrapError {
  const isNamed = run.config !== undefined;
  const inFolder = memoized((folder: string): Settings | CnistrapError => {
    // The run's own settings start from the working directory's file.
    if (isNamed || (folder === resolve() && run.settingsFile)) return run;
    const outer = folder === root || folder === dirname(folder) ? run : inFolder(dirname(folder));
    if (outer instanceof CnistrapError || !existsSync(join(folder, FILE))) return outer;
    return orError(() => withFile(outer, root, relative('.', join(folder, FILE))));
  });
  return inFolder;
}
