import { memoized } from '../common/collections.ts';
import { valuesWith } from '../common/paths.ts';
import type { ChartFacts, Configuration, GeneratedData, Schema, Values } from '../model/index.ts';
import { mergeInto } from '../values/layers.ts';
import { dereferenced, schemaAt } from '../values/schema.ts';
import { nearestKnown } from './versions.ts';

/** A chart's keys, and those of its defaults that rules depend on. */
export interface ChartKeys {
  schema: Schema;
  defaults: Values;
}

const factsIn = memoized((data: GeneratedData) =>
  memoized((version: string): ChartFacts => {
    const { images = {}, schema = {} } = data.releases[nearestKnown({ data }, version)] ?? {};
    return { images, schema: dereferenced(schema, data.definitions) };
  }),
);
const keysIn = memoized((configuration: Configuration) =>
  memoized((version: string) => chartKeys(configuration, generatedFacts(configuration.data, version))),
);

/** The compiler infers wider types from a JSON file than a schema has. */
export function generatedData(releases: object, { definitions }: { definitions: object }): GeneratedData {
  return { releases, definitions } as GeneratedData;
}

/** What the chart of this version, or of the nearest known one, states. */
export function generatedFacts(data: GeneratedData, version: string): ChartFacts {
  return factsIn(data)(version);
}

export function chartKeys({ refine, defaultsUsed }: Configuration, { images, schema }: ChartFacts): ChartKeys {
  const stated = defaultsUsed.map((path) => [path, schemaAt(schema, path)?.default] as const);
  const parts = [...stated, ...Object.entries(images)].filter(([, value]) => value !== undefined);
  return {
    schema: refine(schema),
    defaults: parts.reduce((all, [path, value]) => mergeInto(all, valuesWith(path, value)), {}),
  };
}

/** `chartKeys` from the generated data. */
export function knownChart(configuration: Configuration, version: string): ChartKeys {
  return keysIn(configuration)(version);
}
