import { mapValues, memoized } from '../common/collections.ts';
import { dig } from '../common/data.ts';
import { type Path, stepsOf } from '../common/paths.ts';
import type { PathStep, Schema, Values } from '../model/index.ts';

/** The keys of `properties`, each with a schema that is worked out when it is first read. */
function lazily(properties: Record<string, unknown>, schemaOf: (key: string) => Schema): Record<string, Schema> {
  const once = memoized(schemaOf);
  return new Proxy(properties as Record<string, Schema>, {
    get: (target, key: string) => (Object.hasOwn(target, key) ? once(key) : undefined),
  });
}

/** A schema whose references are followed when they are first needed: most values reach a hundredth of it. */
export function dereferenced(schema: Schema, definitions: Record<string, Schema>): Schema {
  const follow = (child: Schema): Schema => dereferenced(child, definitions);
  const target = schema.$ref ? (definitions[schema.$ref.split('/').at(-1) ?? ''] ?? {}) : schema;
  const { properties, items, additionalProperties: others } = target;
  return {
    ...target,
    items: items && follow(items),
    additionalProperties: others && follow(others),
    properties: properties && lazily(properties, (key) => follow(properties[key] ?? {})),
  };
}

/** Undefined for a key that nothing reads. */
export function childSchema(schema: Schema, step: PathStep): Schema | undefined {
  const wanted = typeof step === 'number' ? 'array' : 'object';
  if (schema.enum || schema.type?.includes(wanted) === false) return undefined;
  if (typeof step === 'number') return schema.items ?? {};
  return (dig(schema.properties, step) as Schema | undefined) ?? ((schema.additionalProperties ?? {}) || undefined);
}

export function schemaAt(schema: Schema, path: Path): Schema | undefined {
  return stepsOf(path).reduce<Schema | undefined>((parent, step) => parent && childSchema(parent, step), schema);
}

export function keysOf(schema: Schema | undefined): string[] {
  return Object.keys(schema?.properties ?? {});
}

/**
 * A copy with more said of some keys, by their paths. The chart's own enum stands, and a key that it lacks is skipped.
 * `extraKeys` go at the top, beside `global`, which Helm gives to every subchart.
 */
export function refined(
  schema: Schema,
  additions: Record<string, Schema>,
  extraKeys: Schema['properties'] = {},
): Schema {
  const parents = new Set(
    Object.keys(additions).flatMap((path) => [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index))),
  );
  const refine = (own: Schema, path: string, extra?: Schema['properties']): Schema => {
    const merged = { ...own, ...(dig(additions, path) as Schema), ...(own.enum && { enum: own.enum }) };
    const prefix = path && `${path}.`;
    if (path && !parents.has(path)) return merged;
    const child = (key: string): Schema =>
      refine((dig(extra, key) ?? dig(own.properties, key)) as Schema, prefix + key);
    const keys = extra
      ? Object.fromEntries([...keysOf(own), ...Object.keys(extra)].map((key) => [key, {}]))
      : own.properties;
    return { ...merged, properties: lazily(keys ?? {}, child) };
  };
  const global: Schema = { ...schema.properties?.global, type: 'object', additionalProperties: undefined };
  return refine(schema, '', { global, ...extraKeys });
}

/** Draft 7, for Helm and for editors. A key may always be null, and only a list's entries must be complete. */
export function publishedSchema(root: Schema, title: string): Values {
  const definitions: Values = {};
  const names = new Map<string, string>();
  const publish = (schema: Schema, key: string, inList = false): Values => {
    const { type, items, properties, additionalProperties: others, required, default: _, ...rest } = schema;
    const own = {
      ...rest,
      type: type && [type, 'null'].flat(),
      enum: rest.enum && [...rest.enum, null],
      items: items && publish(items, `${key}Entry`, true),
      properties: properties && mapValues(properties, (child, name) => publish(child, name)),
      additionalProperties: others && publish(others, `${key}Value`),
      required: inList ? required : undefined,
    };
    if (!properties || schema === root) return own;
    const text = JSON.stringify(own);
    const name = names.get(text) ?? (key in definitions ? `${key}${names.size}` : key);
    names.set(text, name);
    definitions[name] = own;
    return { $ref: `#/definitions/${name}` };
  };
  return { $schema: 'http://json-schema.org/draft-07/schema#', title, ...publish(root, 'values'), definitions };
}
