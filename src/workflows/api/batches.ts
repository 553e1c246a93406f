const MOST_AT_ONCE = 16;

export async function inBatches<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += MOST_AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + MOST_AT_ONCE).map(work))));
  }
  return results;
}
