import { memoized } from '../common/collections.ts';
import { dig, isMapping } from '../common/data.ts';
import { nearest } from '../common/text.ts';
import type { Plugin, Schema, Values } from '../model/index.ts';
import { defaultPlugin, plugins } from '../plugins/registry.ts';
import { knownChart } from '../profiles/known-charts.ts';
import { knownVersions } from '../profiles/versions.ts';
import { childSchema, keysOf } from '../values/schema.ts';

const KEYS_TO_JUDGE_BY = 300;

/** How many keys a schema has a place for; a misspelt key counts for half. */
function resemblance(values: Values, { properties }: Schema): number {
  const sample = properties ? Object.entries(values).slice(0, KEYS_TO_JUDGE_BY) : [];
  return sample.reduce((sum, [key, value]) => {
    const child = dig(properties, key) as Schema | undefined;
    if (!child) return sum + (nearest(key, keysOf({ properties }), 1) ? 0.5 : 0);
    return sum + 1 + (isMapping(value) ? resemblance(value, child) : 0);
  }, 0);
}

function usualSchema({ configuration }: Plugin): Schema {
  return knownChart(configuration, configuration.defaultVersion ?? knownVersions(configuration).at(-1) ?? '').schema;
}

/** The key of a schema that one stands for: itself, or the one that it misspells. */
const meantIn = memoized((schema: Schema) =>
  memoized((key: string) => (dig(schema.properties, key) ? key : nearest(key, keysOf(schema), 1))),
);

export function hasTopKey(plugin: Plugin, key: string): boolean {
  return meantIn(usualSchema(plugin))(key) !== undefined;
}

/** From 0 to 1: how much of the top two levels the plugin's chart has a place for. */
export function shareOfKeys(values: Values, plugin: Plugin): number {
  const schema = usualSchema(plugin);
  const shares = Object.entries(values)
    .slice(0, KEYS_TO_JUDGE_BY)
    .map(([key, value]) => {
      const child = schema.properties?.[meantIn(schema)(key) ?? ''];
      const inner = child && isMapping(value) ? Object.keys(value).slice(0, KEYS_TO_JUDGE_BY) : [];
      if (!child || inner.length === 0) return child ? 1 : 0;
      const fitting = inner.filter((each) => childSchema(child, each) ?? meantIn(child)(each));
      return (1 + fitting.length / inner.length) / 2;
    });
  return shares.reduce((sum, share) => sum + share, 0) / (shares.length || 1);
}

/** Whether a version is another plugin's by its major number, as when one setting meets a repository with several. */
export function isOtherPluginsVersion(version: string, plugin: Plugin): boolean {
  const majorOf = (text = ''): string | undefined => /\d+/.exec(text)?.[0];
  const hasIt = ({ configuration }: Plugin): boolean =>
    knownVersions(configuration).length > 0 && majorOf(knownVersions(configuration)[0]) === majorOf(version);
  return !hasIt(plugin) && plugins.some(hasIt);
}

/** The plugin whose chart has most of these keys; when none stands out, the one with that version, or the default one. */
export function pluginOfValues(values: Values, version = ''): Plugin {
  const usual = [defaultPlugin, ...plugins].find((each) => !isOtherPluginsVersion(version, each)) ?? defaultPlugin;
  if (Object.keys(values).every((key) => childSchema(usualSchema(usual), key))) return usual;
  const scores = [usual, ...plugins].map((plugin) => resemblance(values, usualSchema(plugin)));
  return [usual, ...plugins][scores.indexOf(Math.max(...scores))] ?? usual;
}
