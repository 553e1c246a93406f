// What `validate PATH...` means: the installations under each folder, and in each file.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { groupBy, memoized } from '../../common/collections.ts';
import { badInput, CnistrapError } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import type { ClusterFacts, NotChecked, PassedOver, Plugin, ProfileSource } from '../../model/index.ts';
import { genericPlugin, pluginNamed } from '../../plugins/registry.ts';
import { isProfileFile } from '../../profiles/names.ts';
import {
  type Found,
  findInstallations,
  findInText,
  isUnreadableTemplate,
  needsRepository,
  reasonToPassOver,
} from '../../repository/find.ts';
import { UNREADABLE_TEMPLATE } from '../../repository/layers.ts';
import { Repository } from '../../repository/repository.ts';
import type { ValuesSet } from '../../workflows/validate.ts';
import { readText, STDIN } from '../files.ts';
import { assertInside, settingsByFolder } from '../settings/folders.ts';
import type { Settings } from '../settings/table.ts';
import { offlineFacts } from './facts.ts';
import { holds, isFolder, isInside, isRegularFile, pathIn, rootOf, treeAt } from './folders.ts';
import { type Context, isListed, setOf, variablesIn } from './sets.ts';

export interface SearchOptions {
  settings: Settings;
  profiles: ProfileSource;
  /** With a chart of the person's own, any file may be its values. */
  hasChart?: boolean;
  /** These win over the settings'. */
  facts?: ClusterFacts;
}

type FolderContext = (Context & { plugin?: Plugin }) | CnistrapError;

/** What a search leaves unchecked. */
interface Left {
  passedOver: PassedOver;
  /** Those that would be installations, but of which nothing can be read. */
  templates: string[];
}

export interface Sets {
  sets: ValuesSet[];
  /** Absent when no folder was searched. */
  passedOver?: PassedOver;
  notChecked?: NotChecked[];
}

function asError(error: unknown): CnistrapError {
  if (error instanceof CnistrapError) return error;
  throw error;
}

function nothingIn(path: string, passedOver: number, [template]: string[]): CnistrapError {
  if (template) {
    const message = `Nothing in ${path} can be checked: ${template} is a template that is not YAML until it is rendered.`;
    return badInput({ rule: 'no-values-files', message, hint: 'Render it, and check the result.', file: template });
  }
  const message = `There is no values file in ${path}, and no installation of a known plugin${passedOver > 0 ? `, among ${passedOver} YAML and JSON files` : ''}.`;
  const hint =
    'Check the path. A values file that is not recognised can be named by itself, or carry a `# cnistrap: profile=NAME` comment.';
  return badInput({ rule: 'no-values-files', message, hint, file: path });
}

/** The files under one root. */
class Workspace {
  readonly #root: string;
  readonly #options: SearchOptions;
  readonly #settingsIn: (folder: string) => Settings | CnistrapError;
  readonly #contexts = new Map<Settings | CnistrapError, FolderContext>();

  constructor(root: string, options: SearchOptions) {
    this.#root = root;
    this.#options = options;
    this.#settingsIn = settingsByFolder(options.settings, root);
  }

  async #load(settings: Settings): Promise<FolderContext> {
    const { profiles, hasChart, facts } = this.#options;
    const profile = settings.profile === undefined ? undefined : await profiles.load(settings.profile);
    variablesIn(settings);
    return {
      settings,
      facts: { ...(await offlineFacts(settings)), ...facts },
      plugin: profile ? pluginNamed(profile.plugin) : hasChart ? genericPlugin : undefined,
    };
  }

  async contextIn(folder: string): Promise<FolderContext> {
    const settings = this.#settingsIn(folder);
    const context =
      this.#contexts.get(settings) ??
      (settings instanceof CnistrapError ? settings : await this.#load(settings).catch(asError));
    this.#contexts.set(settings, context);
    return context;
  }

  /** For each of `named`, which are folders and the files that may refer to others, its sets. */
  async search(named: readonly string[], left: Left): Promise<Map<string, ValuesSet[]>> {
    const [root, { passedOver }] = [this.#root, left];
    const whole = treeAt(root, named);
    const scopes = named.map((path) => pathIn(root, path));
    const isWanted = (path: string): boolean => scopes.some((scope) => holds(scope, path));
    const contexts = new Map([['.', await this.contextIn(root)]]);
    for (const path of whole.paths.filter((each) => /(^|\/)cnistrap\.yaml$/.test(each)))
      contexts.set(dirname(path), await this.contextIn(join(root, dirname(path))));
    const contextIn = memoized((folder: string): FolderContext => contexts.get(folder) ?? contextIn(dirname(folder)));
    const usable = (path: string): Exclude<FolderContext, CnistrapError> | undefined => {
      const context = contextIn(dirname(path));
      return context instanceof CnistrapError ? undefined : context;
    };

    const isExcluded = (path: string): boolean =>
      !scopes.includes(path) &&
      (usable(path)?.settings.exclude?.some((each) => isInside(each, join(root, path))) ?? false);
    const tree = { ...whole, paths: whole.paths.filter((path) => !isExcluded(path)) };
    const repository = new Repository(tree, (path) => variablesIn(usable(path)?.settings ?? this.#options.settings));
    const all = findInstallations(repository, {
      isWanted,
      expected(path) {
        const { plugin, settings = {} } = usable(path) ?? {};
        return {
          plugin,
          hasSettings: Boolean(plugin ?? settings.settingsFile),
          isValues: isListed(settings, join(root, path)),
        };
      },
    });

    const found = all.filter((each) => !isUnreadableTemplate(each));
    left.templates.push(...all.filter(isUnreadableTemplate).map(({ path }) => tree.nameOf(path)));
    const used = new Set(all.flatMap(({ files }) => files));
    const inFolders = (path: string): boolean =>
      isWanted(path) && !scopes.includes(path) && !/(^|\/)cnistrap\.yaml$/.test(path);
    for (const path of tree.paths)
      if (inFolders(path) && !used.has(path)) passedOver[reasonToPassOver(repository.text(path))]++;
    passedOver.excluded += whole.paths.filter(inFolders).length - tree.paths.filter(inFolders).length;

    const checkProfile: Context['checkProfile'] = (profile, file) =>
      isProfileFile(profile) && assertInside(root, profile, file);
    const merged = new Map<Settings, ValuesSet>();
    const toSet = memoized((each: Found): ValuesSet => {
      // An overlay's folder is its cluster's, and so the nearest settings are there.
      const [file, place] = [
        tree.nameOf(each.path),
        each.files.findLast((path) => tree.nameOf(path) === each.via) ?? each.path,
      ];
      const context = usable(place);
      if (!context) return setOf(each, file, contextIn(dirname(place)));
      if (each.form !== 'values' || !isListed(context.settings, file))
        return setOf(each, file, { ...context, checkProfile });
      // The files that settings list are one set.
      const set = merged.get(context.settings) ?? setOf({ form: 'values', layers: [] }, file, context);
      merged.set(context.settings, set);
      return set;
    });
    return new Map(
      named.map((path, index) => {
        const scope = scopes[index] ?? '';
        const own = found.filter(({ files }) => files.some((file) => holds(scope, file)));
        if (own.length === 0 && isFolder(path))
          throw nothingIn(path, tree.paths.filter((each) => holds(scope, each)).length, left.templates);
        return [path, own.map(toSet)];
      }),
    );
  }
}

export async function findSets(paths: readonly string[], options: SearchOptions): Promise<Sets> {
  const workspaceAt = memoized((root: string) => new Workspace(root, options));
  const textOf = memoized((path: string): string | CnistrapError => {
    try {
      return readText(path, LIMITS.valuesFileBytes);
    } catch (error) {
      return asError(error);
    }
  });
  const isSearched = (path: string): boolean => {
    if (isFolder(path)) return true;
    const text = textOf(path);
    return (
      isRegularFile(path) &&
      typeof text === 'string' &&
      needsRepository(text, path, existsSync(join(dirname(path), 'Chart.yaml')))
    );
  };
  const named = [...new Set(paths)];
  const left: Left = { passedOver: { unrelated: 0, encrypted: 0, snapshots: 0, excluded: 0 }, templates: [] };
  const searched = new Map<string, ValuesSet[]>();
  for (const [root, group] of groupBy(named.filter(isSearched), rootOf)) {
    for (const [path, sets] of await workspaceAt(root).search(group, left)) searched.set(path, sets);
  }

  const sets: ValuesSet[][] = [];
  for (const path of named) {
    const own = searched.get(path) ?? [];
    if (own.length > 0) {
      sets.push(own);
      continue;
    }
    const [file, text] = [path === STDIN ? 'stdin' : path, textOf(path)];
    const folder = isRegularFile(path) ? dirname(resolve(path)) : resolve();
    const context = await workspaceAt(isRegularFile(path) ? rootOf(path) : folder).contextIn(folder);
    if (typeof text !== 'string' || context instanceof CnistrapError) {
      sets.push([setOf({ form: 'values', layers: [] }, file, typeof text === 'string' ? context : text)]);
      continue;
    }
    const found = findInText(file, text, variablesIn(context.settings));
    const isShared = isRegularFile(path) && isListed(context.settings, path);
    sets.push(
      found.map((each) =>
        setOf(isShared && each.form === 'values' && !each.prefix ? { ...each, layers: [] } : each, file, context),
      ),
    );
  }
  const files = left.templates.filter((file) => !named.includes(file));
  return {
    sets: [...new Set(sets.flat())],
    passedOver: named.some(isFolder) ? left.passedOver : undefined,
    notChecked: files.length > 0 ? [{ rule: 'unread-values', reason: UNREADABLE_TEMPLATE, files }] : [],
  };
}
