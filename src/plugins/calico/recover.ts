import { containersOf, podSpecOf } from '../../manifests/workloads.ts';
import type { Recovered } from '../../model/configuration.ts';
import { dig, isMapping, type Values } from '../../model/data.ts';
import type { KubeObject } from '../../model/objects.ts';
import { atLeast } from '../../model/versions.ts';
import { CHART_VERSION_UNKNOWN, tagOf } from '../../profiles/rules/image.ts';
import { endpointConfigMap, endpointSetting } from './endpoint.ts';
import { isOperator } from './recognition.ts';
import { versionOfOperator } from './versions.ts';

const RESOURCES = {
  installation: 'Installation',
  apiServer: 'APIServer',
  goldmane: 'Goldmane',
  whisker: 'Whisker',
  defaultFelixConfiguration: 'FelixConfiguration',
};

function resourceOf(objects: readonly KubeObject[], kind: string): KubeObject | undefined {
  return objects.find(
    (each) =>
      each.kind === kind && each.metadata.name === 'default' && /tigera\.io|projectcalico\.org/.test(each.apiVersion),
  );
}

export function recover(objects: readonly KubeObject[], chartVersion?: string): Recovered | undefined {
  const operator = objects.find(isOperator);
  const installation = resourceOf(objects, RESOURCES.installation);
  const main = operator ?? installation;
  if (!main) return undefined;
  const containers = containersOf(operator && podSpecOf(operator));
  const tag = tagOf((containers.find(({ name }) => name === 'tigera-operator') ?? containers.at(-1))?.image);
  const version = chartVersion ?? versionOfOperator(tag);

  const values: Values = {};
  const holders: Recovered['holders'] = [];
  for (const [key, kind] of Object.entries(RESOURCES)) {
    const resource = resourceOf(objects, kind);
    if (!resource && version && !atLeast(version, '3.30') && (key === 'goldmane' || key === 'whisker')) continue;
    values[key] = { ...(isMapping(resource?.spec) && resource.spec), enabled: resource !== undefined };
    holders.push([key, resource ?? main]);
  }
  if (installation && version && !atLeast(version, '3.31')) {
    values.kubeletVolumePluginPath = dig(installation.spec, 'kubeletVolumePluginPath');
    holders.push(['kubeletVolumePluginPath', installation]);
  }

  const [host = '', port = ''] = ['HOST', 'PORT'].map((name) => endpointSetting(objects, name));
  values.kubernetesServiceEndpoint = { host, port };
  holders.push(['kubernetesServiceEndpoint', endpointConfigMap(objects) ?? main], ['tigeraOperator.version', main]);

  // The version was read from the image, so the two cannot be held against each other.
  if (chartVersion && tag) values.tigeraOperator = { version: tag };
  const outcomes = chartVersion ? [] : [CHART_VERSION_UNKNOWN];
  return { values, version, holders, outcomes };
}
