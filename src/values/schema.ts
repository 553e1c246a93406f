import { mapValues } from '../common/collections.ts';
import { dig } from '../common/data.ts';
import { type Path, stepsOf } from '../common/paths.ts';
import type { PathStep, Schema, Values } from '../model/index.ts';

/** A schema whose references are followed when they are first needed: most values reach a hundredth of it. */
export function dereferenced(schema: Schema, definitions: Record<string, Schema>): Schema {
  const follow = (child: Schema): Schema => dereferenced(child, definitions);
  const { properties, items, ...rest } = schema.$ref
    ? (definitions[schema.$ref.split('/').at(-1) ?? ''] ?? {})
    : schema;
  let followed: Schema['properties'];
  return {
    ...rest,
    items: items && follow(items),
    additionalProperties: rest.additionalProperties && follow(rest.additionalProperties),
    get properties() {
      followed ??= properties && mapValues(properties, follow);
      return followed;
    },
  };
}

/** Undefined for a key that nothing reads. */
export function childSchema(schema: Schema, step: PathStep): Schema | undefined {
  const wanted = typeof step === 'number' ? 'array' : 'object';
  if (schema.enum || (schema.type && ![schema.type].flat().includes(wanted))) return undefined;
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
  extraKeys: Record<string, Schema> = {},
): Schema {
  const refine = (parent: Schema, [step, ...rest]: PathStep[], addition: Schema): Schema => {
    if (step === undefined) return { ...parent, ...addition, ...(parent.enum && { enum: parent.enum }) };
    const child = parent.properties?.[step];
    return child ? { ...parent, properties: { ...parent.properties, [step]: refine(child, rest, addition) } } : parent;
  };
  const global: Schema = { ...schema.properties?.global, type: 'object', additionalProperties: undefined };
  const root = { ...schema, properties: { ...schema.properties, global, ...extraKeys } };
  return Object.entries(additions).reduce<Schema>(
    (all, [path, addition]) => refine(all, stepsOf(path), addition),
    root,
  );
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
