import { subjectOf } from '../checks/engine.ts';
import type { EndpointKeys } from '../checks/network/endpoint.ts';
import { valueAt, valuesWith } from '../common/paths.ts';
import type { Plugin } from '../model/plugin.ts';
import type { Profile } from '../model/profile.ts';
import type { DetectedValue } from '../model/record.ts';
import type { ClusterFacts } from '../model/snapshot.ts';
import type { Values } from '../model/values.ts';
import { layerOf, mergeLayers, type ValuesLayer } from '../values/layers.ts';

export interface DefaultsRequest {
  plugin: Plugin;
  profile: Profile;
  version: string | undefined;
  userLayers: readonly ValuesLayer[];
  facts: ClusterFacts;
  noProfileDefaults?: boolean;
  /** What an earlier run took. It is used again where the values still leave it open, so that runs agree. */
  earlier?: readonly DetectedValue[];
}

export interface Defaults {
  /** These go under the user's layers. */
  layers: ValuesLayer[];
  /** These go over them: they fill in an endpoint that the user's values left empty. */
  above: ValuesLayer[];
  taken: DetectedValue[];
}

const API_HOST = "the API server's address";
const API_PORT = "the API server's port";

/** The endpoint's keys that are open. A copy of a chart's values.yaml has an empty host, and a port that nobody chose. */
function openEndpointKeys(keys: EndpointKeys | undefined, given: Values, chartDefaults: Values): string[] {
  if (!keys || valueAt(given, keys.host)) return [];
  const port = valueAt(given, keys.port);
  const isCopied = valueAt(given, keys.host) === '' && String(port) === valueAt(chartDefaults, keys.port);
  return port && !isCopied ? [keys.host] : [keys.host, keys.port];
}

function takeEndpoint(keys: EndpointKeys | undefined, { kubeProxy, apiEndpoint }: ClusterFacts): DetectedValue[] {
  if (!keys || kubeProxy !== false || !apiEndpoint) return [];
  return [
    { what: API_HOST, path: keys.host, value: apiEndpoint.host },
    { what: API_PORT, path: keys.port, value: apiEndpoint.port },
  ];
}

/** The profile's defaults, then the pod range and the API endpoint where the values leave them open. */
export function defaultLayers(request: DefaultsRequest): Defaults {
  const { plugin, profile, userLayers, noProfileDefaults, earlier = [] } = request;
  const { configuration } = plugin;
  const ofProfile = noProfileDefaults ? [] : [layerOf(`the defaults of profile ${profile.name}`, profile.defaults)];
  const given = mergeLayers([...ofProfile, ...userLayers]);
  const subject = subjectOf({ ...request, values: given });

  const keys = profile.apiEndpoint ?? configuration.apiEndpointKeys(subject.values);
  const openKeys = openEndpointKeys(keys, given, configuration.chartDefaults(subject.version));
  const isUnset = ({ path }: DetectedValue): boolean => valueAt(given, path) === undefined;
  const isOpen = (each: DetectedValue): boolean =>
    [API_HOST, API_PORT].includes(each.what) ? openKeys.includes(each.path) : isUnset(each);

  const ranges = profile.policyOnly
    ? []
    : configuration.takePodRanges(subject, given, noProfileDefaults ? {} : profile);
  const fresh = [...ranges, ...takeEndpoint(keys, subject.facts)].filter(
    ({ path }) => !earlier.some((each) => each.path === path),
  );
  const taken = [...earlier, ...fresh].filter(isOpen);
  const asLayer = ({ what, path, value }: DetectedValue): ValuesLayer => layerOf(what, valuesWith(path, value));
  return {
    layers: [...ofProfile, ...taken.filter(isUnset).map(asLayer)],
    above: taken.filter((each) => !isUnset(each)).map(asLayer),
    taken,
  };
}
