/** One item for each key: the last of them, in the place of the first. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** `Map.groupBy`, which Node.js 20 lacks. */
export function groupBy<Key, T>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Without the items that equal an earlier one as JSON. */
export function distinctValues<T>(items: readonly T[]): T[] {
  return distinctBy(items, (item) => JSON.stringify(item));
}

export function mapValues<T, Result>(
  record: Record<string, T>,
  map: (value: T, key: string) => Result,
): Record<string, Result> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

/** A function of one argument that works each result out once. */
export function memoized<Key, Result>(work: (key: Key) => Result): (key: Key) => Result {
  const results = new Map<Key, Result>();
  return (key) => (results.has(key) ? results : results.set(key, work(key))).get(key) as Result;
}
