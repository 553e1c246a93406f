import { CHART_VERSION_UNKNOWN, tagOf, versionOfImage } from '../../checks/network/image.ts';
import { rangesToTake } from '../../checks/network/pod-ranges.ts';
import { familyOf } from '../../common/cidr.ts';
import { dig, mappingsAt } from '../../common/data.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { Configuration, Recovered } from '../../model/configuration.ts';
import type { KubeObject } from '../../model/objects.ts';
import { byVersion } from '../../profiles/shapes/build.ts';
import { lines } from '../calico/versions.ts';
import { recognition } from './recognition.ts';
import { ENV, makesPools, podRanges, poolVariable, rules } from './rules.ts';
import { chartDefaults, valuesShape } from './values-shape.ts';

function recover(objects: readonly KubeObject[], chartVersion?: string): Recovered | undefined {
  const agent = objects.find(recognition.isAgent);
  const container = containerNamed(agent, 'calico-node');
  if (!agent || !container) return undefined;
  const variables = mappingsAt(container, 'env');
  const has = (name: string, value?: string): boolean =>
    variables.some((each) => each.name === name && (!value || each.value === value));
  const values = {
    datastore: 'kubernetes',
    network: has('CALICO_NETWORKING_BACKEND', 'none') ? 'none' : 'calico',
    ipam: has('USE_POD_CIDR', 'true') ? 'host-local' : 'calico-ipam',
    version: (chartVersion && tagOf(container.image)) || null,
    node: { env: variables.filter(({ name, value }) => /POOL/.test(String(name)) && typeof value === 'string') },
  };
  const holders = ['network', 'ipam', 'version', ENV].map((path): [string, KubeObject] => [path, agent]);
  return {
    values,
    holders,
    version: versionOfImage(container.image),
    outcomes: chartVersion ? [] : [CHART_VERSION_UNKNOWN],
  };
}

export const configuration: Configuration = {
  lines: lines.slice(-1),
  movedKeys: [],
  shape: byVersion(valuesShape),
  chartDefaults,
  podRanges,
  rules,
  recover,
  effective: ({ values }) => values,
  takePodRanges({ values, facts }, given, profile) {
    const { what, cidrs } = rangesToTake(facts, profile);
    const cidr = cidrs.find((each) => familyOf(each) === 'IPv4');
    // The user's own list would replace this one.
    if (!cidr || !makesPools(values) || dig(given, 'node', 'env') !== undefined) return [];
    return [{ what, path: ENV, value: [{ name: poolVariable('IPv4'), value: cidr }] }];
  },
  apiEndpointKeys: () => undefined,
};
