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

/** The plugin whose chart has most of these keys; the default plugin when none stands out. */
export function pluginOfValues(values: Values): Plugin {
  const schemaOf = ({ configuration }: Plugin): Schema =>
    knownChart(configuration, configuration.defaultVersion ?? knownVersions(configuration).at(-1) ?? '').schema;
  if (Object.keys(values).every((key) => childSchema(schemaOf(defaultPlugin), key))) return defaultPlugin;
  const scores = plugins.map((plugin) => resemblance(values, schemaOf(plugin)));
  return plugins[scores.indexOf(Math.max(...scores))] ?? defaultPlugin;
}
