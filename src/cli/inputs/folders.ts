import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { badInput } from '../../common/errors.ts';
import { reasonOf, STDIN } from '../files.ts';

const VALUES_FILE = /\.(ya?ml|json)$/i;
const OTHER_FILE = /^(cnistrap|Chart|kustomization|(.*\.)?profile)\.ya?ml$|\.schema\.json$|^package(-lock)?\.json$/;

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    const message = `Cannot read ${folder}: ${reasonOf(error)}.`;
    throw badInput({ rule: 'unreadable-input', message, hint: 'Check the path.', file: folder });
  }
}

function filesUnder(folder: string): string[] {
  const entries = entriesOf(folder);
  const isChart = entries.some(({ name }) => name === 'Chart.yaml');
  return entries.flatMap((entry) => {
    const { name } = entry;
    if (name.startsWith('.') || name === 'node_modules' || (isChart && ['templates', 'crds', 'charts'].includes(name)))
      return [];
    if (entry.isDirectory()) return filesUnder(join(folder, name));
    return VALUES_FILE.test(name) && !OTHER_FILE.test(name) ? [join(folder, name)] : [];
  });
}

function isFolder(path: string): boolean {
  try {
    return path !== STDIN && statSync(path).isDirectory();
  } catch {
    // Reading it as a file gives the reason.
    return false;
  }
}

/** The files that `validate PATH...` means: each named file, and the values files under each folder. */
export function valuesFilesIn(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    const found = isFolder(path) ? filesUnder(path) : [path];
    if (found.length > 0) return found;
    const hint = 'Values files end in .yaml, .yml or .json. Check the path.';
    throw badInput({ rule: 'no-values-files', message: `There is no values file in ${path}.`, hint, file: path });
  });
  return [...new Set(files)];
}
