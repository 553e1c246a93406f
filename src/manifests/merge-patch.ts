import { isDeepStrictEqual } from 'node:util';
import { dig, isMapping, setKey } from '../common/data.ts';
import { quantityOf } from '../common/quantity.ts';
import type { PathStep, Values } from '../model/index.ts';

/** The JSON merge patch from one mapping to another, which is what Helm sends for a custom resource. */
export function patchBetween(from: Values, to: Values): Values {
  const patch: Values = {};
  for (const key of Object.keys(from)) if (!Object.hasOwn(to, key)) setKey(patch, key, null);
  for (const [key, value] of Object.entries(to)) {
    const earlier = dig(from, key);
    if (isDeepStrictEqual(earlier, value)) continue;
    setKey(patch, key, isMapping(earlier) && isMapping(value) ? patchBetween(earlier, value) : value);
  }
  return patch;
}

export function patched<T extends Values>(target: T, patch: Values): T {
  const result: Values = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    const earlier = dig(result, key);
    if (value === null) delete result[key];
    else setKey(result, key, isMapping(value) ? patched(isMapping(earlier) ? earlier : {}, value) : value);
  }
  return result as T;
}

/** Every value that is not itself a mapping, with its path. A list counts as one value. */
export function leavesOf(value: unknown, path: PathStep[] = []): { path: PathStep[]; value: unknown }[] {
  if (!isMapping(value)) return [{ path, value }];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

/** Whether `actual` is `wanted` with, at most, defaults filled in. */
export function extendsValue(actual: unknown, wanted: unknown): boolean {
  if (wanted === null || wanted === undefined || wanted === '') return true;
  if (isMapping(wanted)) return Object.entries(wanted).every(([key, child]) => extendsValue(dig(actual, key), child));
  // The server leaves out what is empty, zero or false, and spells quantities in its own way.
  const isSame = String(actual) === String(wanted) || quantityOf(actual) === quantityOf(wanted);
  if (!Array.isArray(wanted)) return isSame || (actual === undefined && !wanted);
  const items = Array.isArray(actual) ? actual : [];
  return items.length === wanted.length && wanted.every((item, index) => extendsValue(items[index], item));
}
