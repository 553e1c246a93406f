// What `validate PATH...` means: the installations under each folder, and in each file.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { groupBy, memoized } from '../../common/collections.ts';
import { CnistrapError, orError } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import type { NotChecked, PassedOver } from '../../model/index.ts';
import { findInText, needsRepository } from '../../repository/find.ts';
import { UNREADABLE_TEMPLATE } from '../../repository/layers.ts';
import type { ValuesSet } from '../../workflows/validate.ts';
import { readText, STDIN } from '../files.ts';
import { isFolder, isRegularFile, rootOf } from './folders.ts';
import { isListed, setOf, variablesIn } from './sets.ts';
import { type Left, type SearchOptions, Workspace } from './workspace.ts';

export interface Sets {
  sets: ValuesSet[];
  /** Absent when no folder was searched. */
  passedOver?: PassedOver;
  notChecked?: NotChecked[];
}

export async function findSets(paths: readonly string[], options: SearchOptions): Promise<Sets> {
  const workspaceAt = memoized((root: string) => new Workspace(root, options));
  const textOf = memoized((path: string) => orError(() => readText(path, LIMITS.valuesFileBytes)));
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
    const context = await workspaceAt(isRegularFile(path) ? rootOf(path) : folder).load(folder);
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
