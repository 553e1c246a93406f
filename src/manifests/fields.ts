// An object field by field, as Kubernetes merges it.

import { dig, isMapping, mappingsAt, textAt } from '../common/data.ts';
import { formatPath } from '../common/paths.ts';
import type { FieldStep, KubeObject, ObjectMeta } from '../model/index.ts';

/** The lists whose entries are told apart by name. Any other list is one value. */
const NAMED_LISTS = ['containers', 'initContainers', 'env', 'volumes', 'webhooks'];

function childOf(value: unknown, step: FieldStep): unknown {
  return typeof step === 'string' ? dig(value, step) : mappingsAt(value).findLast(({ name }) => name === step.name);
}

export function fieldAt(value: unknown, path: readonly FieldStep[]): unknown {
  return path.reduce(childOf, value);
}

/** The paths of the values that hold no further fields. */
export function fieldsOf(value: unknown, path: FieldStep[] = []): FieldStep[][] {
  const isNamedList =
    NAMED_LISTS.includes(String(path.at(-1))) && Array.isArray(value) && value.every((each) => textAt(each, 'name'));
  const steps = isNamedList
    ? value.map(({ name }) => ({ name: String(name) }))
    : isMapping(value) && Object.keys(value);
  return steps ? steps.flatMap((step) => fieldsOf(childOf(value, step), [...path, step])) : [path];
}

/** As in `spec.containers[agent].image`. */
export function formatField(path: readonly FieldStep[]): string {
  return path
    .map((step, index) =>
      typeof step === 'string' ? `${index > 0 ? '.' : ''}${formatPath([step])}` : `[${step.name}]`,
    )
    .join('');
}

/** A copy with one field replaced, or without it for `undefined`. */
export function withField<T>(target: T, [step, ...rest]: readonly FieldStep[], value: unknown): T {
  if (step === undefined) return value as T;
  const old = childOf(target, step);
  if (old === undefined && value === undefined) return target;
  const child = withField(old, rest, value);
  if (typeof step === 'string') {
    const entries = Object.entries({ ...(isMapping(target) && target), [step]: child });
    return Object.fromEntries(entries.filter(([, each]) => each !== undefined)) as T;
  }
  const items = mappingsAt(target);
  return (old ? items.flatMap((each) => (each === old ? (child ?? []) : each)) : [...items, child]) as T;
}

/** The field managers that own a field, or anything in it. */
export function managersOf(
  { metadata }: KubeObject,
  path: readonly FieldStep[],
): NonNullable<ObjectMeta['managedFields']> {
  const keys = path.map((step) => (typeof step === 'string' ? `f:${step}` : `k:${JSON.stringify(step)}`));
  const owns = (tree: unknown): boolean =>
    // An atomic value is listed as its own key with nothing below it.
    keys.some((_, depth) => {
      const listed = dig(tree, ...keys.slice(0, depth + 1));
      return isMapping(listed) && (depth === keys.length - 1 || Object.keys(listed).length === 0);
    });
  return (metadata.managedFields ?? []).filter(
    ({ fieldsV1, subresource }) => subresource !== 'status' && owns(fieldsV1),
  );
}
