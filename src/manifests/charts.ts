import { decodeText } from '../common/text.ts';
import type { Chart, ChartFiles, KubeObject } from '../model/index.ts';
import { isCrd } from './objects.ts';
import { readObjects } from './stream.ts';

export function fileText(files: ChartFiles, path: string): string {
  return decodeText(files.get(path) ?? new Uint8Array());
}

export function hasSubcharts(files: ChartFiles): boolean {
  return [...files.keys()].some((path) => path.startsWith('charts/'));
}

/** The CRDs in `crds/`, and those in `templates/` that need no rendering. */
export function plainCrds({ name, files }: Pick<Chart, 'name' | 'files'>, folder: 'crds' | 'templates'): KubeObject[] {
  const texts = [...files.keys()]
    .filter((path) => path.startsWith(`${folder}/`) && /\.(ya?ml|json)$/.test(path))
    .map((path) => fileText(files, path));
  return texts
    .flatMap((text) => (folder === 'templates' && text.includes('{{') ? [] : readObjects(text, `the CRDs of ${name}`)))
    .filter(isCrd);
}
