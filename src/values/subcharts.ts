import { dig, isMapping } from '../common/data.ts';
import { startsWith, stepsOf } from '../common/paths.ts';
import type { PathStep } from '../model/index.ts';
import { placeIn, type ValuesLayer } from './layers.ts';

/** A parent chart's layer as one of its subcharts sees it, less the paths that only the parent reads. */
export function narrowed<Layer extends ValuesLayer>(
  layer: Layer,
  prefix: readonly string[],
  without: readonly PathStep[][] = [],
): Layer {
  const isInside = ({ path }: { path: PathStep[] }): boolean =>
    startsWith(path, prefix) && path.length > prefix.length && !without.some((each) => startsWith(path, each));
  const inside = <T extends { path: PathStep[] }>(items?: T[]): T[] | undefined =>
    items?.filter(isInside).map((each) => ({ ...each, path: each.path.slice(prefix.length) }));
  const own = dig(layer.values, ...prefix);
  const entries = Object.entries(isMapping(own) ? own : {}).filter(([key]) => isInside({ path: [...prefix, key] }));
  return {
    ...layer,
    values: Object.fromEntries(entries),
    locate: (path: readonly PathStep[]) => placeIn(layer, [...prefix, ...path]),
    assignments: inside(layer.assignments),
    unknown: inside(layer.unknown),
    unread: layer.unread ?? layer.unknown?.find(({ path }) => startsWith(prefix, path)),
    findings: layer.findings?.filter(({ path }) => !path || stepsOf(path).includes(prefix.at(-1) ?? '')),
    anchorKeys: undefined,
    alternative: layer.alternative && narrowed(layer.alternative, prefix, without),
  };
}

/** A subchart's layer as it stands among its parent's values. */
export function nested<Layer extends ValuesLayer>(layer: Layer, key: string): Layer {
  return {
    ...layer,
    values: { [key]: layer.values },
    locate: (path: readonly PathStep[]) => placeIn(layer, path.slice(1)),
    alternative: layer.alternative && nested(layer.alternative, key),
    unknown: layer.unknown?.map((each) => ({ ...each, path: [key, ...each.path] })),
  };
}
