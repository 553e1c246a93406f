import type { Configuration } from '../../model/configuration.ts';
import { byVersion } from '../../profiles/shapes/build.ts';
import { lineUpTo } from '../../profiles/versions.ts';
import { podRanges, takePodRanges } from './pools.ts';
import { recover } from './recover.ts';
import { ENDPOINT, hasIndirectEndpoint, routingMode, rules } from './rules.ts';
import { chartDefaults, movedKeys, valuesShape } from './values-shape.ts';

export const configuration: Configuration = {
  lines: [{ ...lineUpTo('1.19', 6), kubernetes: { min: '1.32', max: '1.35' } }, lineUpTo('1.20', 0)],
  movedKeys,
  shape: byVersion(valuesShape),
  chartDefaults,
  podRanges,
  takePodRanges,
  rules,
  recover,
  effective: ({ values }) => ({
    ...values,
    routingMode: routingMode(values),
    tunnelProtocol: values.tunnelProtocol || 'vxlan',
    k8sServiceHost: values.k8sServiceHost || (hasIndirectEndpoint(values) ? '(from another key)' : ''),
  }),
  apiEndpointKeys: (values) => (hasIndirectEndpoint(values) ? undefined : ENDPOINT),
};
