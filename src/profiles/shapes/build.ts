import type { Choice, Dictionary, Fields, List, Shape } from '../../model/shape.ts';
import type { PathStep } from '../../model/values.ts';

/** Keys whose shape is `false` are left out, so that `key: since('1.2') && shape` reads as it should. */
export type Keys = Record<string, Shape | false>;

export function fields(keys: Keys, ...required: string[]): Fields {
  const present: Record<string, Shape> = {};
  for (const key in keys) if (keys[key]) present[key] = keys[key];
  return { fields: present, required };
}

/** A mapping whose keys are worked out when first asked for: most values never reach the deep ones. */
export function lazyFields(build: () => Keys): Fields {
  let built: Fields | undefined;
  return {
    get fields() {
      built ??= fields(build());
      return built.fields;
    },
  };
}

export function oneOf(...choices: (string | false)[]): Choice {
  return { oneOf: choices.filter((choice) => choice !== false) };
}

export function listOf(items: Shape): List {
  return { items };
}

export function mapOf(values: Shape): Dictionary {
  return { values };
}

/** The same shape for each of some keys. */
export function each(names: string, shape: Shape): Keys {
  const keys: Keys = {};
  for (const name of names.match(/\S+/g) ?? []) keys[name] = shape;
  return keys;
}

export function hasFields(shape: Shape | undefined): shape is Fields {
  return typeof shape === 'object' && 'fields' in shape;
}

function childOf(shape: Shape, step: PathStep): Shape | undefined {
  if (typeof shape === 'string') return shape === 'any' ? shape : undefined;
  if (typeof step === 'number') return 'items' in shape ? shape.items : undefined;
  if (!hasFields(shape)) return 'values' in shape ? shape.values : undefined;
  if (Object.hasOwn(shape.fields, step)) return shape.fields[step];
  return shape.open ? 'any' : undefined;
}

export function shapeAt(shape: Shape, path: readonly PathStep[]): Shape | undefined {
  return path.reduce<Shape | undefined>((parent, step) => parent && childOf(parent, step), shape);
}

/** Builds each version's shape on first use. */
export function byVersion(build: (version: string) => Shape): (version: string) => Shape {
  const built = new Map<string, Shape>();
  return (version) => {
    const shape = built.get(version) ?? build(version);
    built.set(version, shape);
    return shape;
  };
}
