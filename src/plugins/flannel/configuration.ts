import { rangesToTake } from '../../checks/network/pod-ranges.ts';
import { familyOf } from '../../common/cidr.ts';
import { dig } from '../../common/data.ts';
import type { Configuration } from '../../model/configuration.ts';
import { byVersion } from '../../profiles/shapes/build.ts';
import { lineUpTo } from '../../profiles/versions.ts';
import { recover } from './recover.ts';
import { podRanges, rules } from './rules.ts';
import { chartDefaults, movedKeys, RANGE_KEYS, valuesShape } from './values-shape.ts';

export const configuration: Configuration = {
  lines: [lineUpTo('v0.28', 9)],
  movedKeys,
  shape: byVersion(valuesShape),
  chartDefaults,
  podRanges,
  rules,
  recover,
  effective: ({ values }) => values,
  takePodRanges({ facts }, given, profile) {
    const { what, cidrs } = rangesToTake(facts, profile);
    if (cidrs.length === 0 || dig(given, RANGE_KEYS.IPv4) !== undefined) return [];
    return Object.entries(RANGE_KEYS).flatMap(([family, path]) => {
      // An empty podCidr turns the chart's default IPv4 range off.
      const value = cidrs.find((cidr) => familyOf(cidr) === family) ?? (family === 'IPv4' ? '' : undefined);
      return value === undefined || dig(given, path) !== undefined ? [] : [{ what, path, value }];
    });
  },
  // The chart has no key for it.
  apiEndpointKeys: () => undefined,
};
