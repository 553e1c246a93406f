import { mapValues } from '../../common/collections.ts';
import { isMapping } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import type { KubeObject, Plugin, PodValues, Subchart, Values } from '../../model/index.ts';

const FIELDS = ['tolerations', 'nodeSelector', 'replicas', 'hostNetwork', 'dnsPolicy'] as const;
const DEEPEST = 4;

const letters = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');

function* sections(values: Values, path: string[] = []): Generator<[string[], Values]> {
  if (path.length > 0) yield [path, values];
  if (path.length === DEEPEST) return;
  for (const [key, value] of Object.entries(values)) if (isMapping(value)) yield* sections(value, [...path, key]);
}

/** Charts commonly keep a workload's settings in a section that is named after it. */
export function guessPodValues(workload: KubeObject, chartValues: Values = {}): PodValues {
  const name = letters(workload.metadata.name);
  const likeness = (path: string[]): number => {
    const key = letters(path.at(-1) ?? '').replace(/(job|hook)s?$/, '') || letters(path.at(-1) ?? '');
    return key.length > 2 && name.includes(key) ? key.length : 0;
  };
  const [path, section] =
    [...sections(chartValues)]
      .filter(([each, values]) => likeness(each) > 0 && FIELDS.some((field) => Object.hasOwn(values, field)))
      .sort(([a], [b]) => likeness(b) - likeness(a))[0] ?? [];
  if (!path || !section) return {};
  const present = FIELDS.filter((field) => Object.hasOwn(section, field));
  return Object.fromEntries(present.map((field) => [field, formatPath([...path, field])]));
}

/** The values paths of a workload's pod spec. In an umbrella chart, the plugin knows only those of its own. */
export function podValuesOf(
  workload: KubeObject,
  { plugin, subchart, chartValues }: { plugin: Plugin; subchart?: Subchart; chartValues?: Values },
  isPlugins = plugin.recognition.isBootstrapWorkload(workload),
): PodValues {
  const known = !subchart || isPlugins ? plugin.bootstrap.podValues?.(workload) : undefined;
  if (!known) return guessPodValues(workload, chartValues);
  return subchart ? mapValues<string, string>({ ...known }, (path) => `${subchart.key}.${path}`) : known;
}

/** For charts that name the keys of a section after the fields that they set. */
export function podValuesUnder(section: string, ...fields: (keyof PodValues)[]): PodValues {
  return Object.fromEntries(fields.map((field) => [field, section ? `${section}.${field}` : field]));
}
