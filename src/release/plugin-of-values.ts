import { isMapping } from '../common/data.ts';
import { nearest } from '../common/text.ts';
import type { Plugin } from '../model/plugin.ts';
import type { Shape } from '../model/shape.ts';
import type { Values } from '../model/values.ts';
import { defaultPlugin, plugins } from '../plugins/registry.ts';
import { hasFields } from '../profiles/shapes/build.ts';
import { knownVersion } from '../profiles/versions.ts';

const KEYS_TO_JUDGE_BY = 300;

/** How many keys a shape has a place for; a misspelt key counts for half. */
function resemblance(values: Values, shape: Shape | undefined): number {
  if (!hasFields(shape)) return 0;
  const sample = Object.entries(values).slice(0, KEYS_TO_JUDGE_BY);
  return sample.reduce((sum, [key, value]) => {
    if (!Object.hasOwn(shape.fields, key)) return sum + (nearest(key, Object.keys(shape.fields), 1) ? 0.5 : 0);
    return sum + 1 + (isMapping(value) ? resemblance(value, shape.fields[key]) : 0);
  }, 0);
}

/** The plugin whose chart has most of these keys; the default plugin when none stands out. */
export function pluginOfValues(values: Values): Plugin {
  const shapeOf = ({ configuration }: Plugin): Shape => configuration.shape(knownVersion(configuration, undefined));
  const usual = shapeOf(defaultPlugin);
  if (hasFields(usual) && Object.keys(values).every((key) => Object.hasOwn(usual.fields, key))) return defaultPlugin;
  const scores = plugins.map((plugin) => resemblance(values, shapeOf(plugin)));
  return plugins[scores.indexOf(Math.max(...scores))] ?? defaultPlugin;
}
