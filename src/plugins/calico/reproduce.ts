import { isMapping, textAt, type Values } from '../../model/data.ts';
import { findObject, type KubeObject } from '../../model/objects.ts';
import { endpointSetting } from './endpoint.ts';
import { INSTALLATION, OPTIONAL_COMPONENTS } from './resources.ts';
import { installedVersion, operatorImage } from './running-version.ts';
import { since } from './versions.ts';

/** The chart values that give what kubectl applied, so that adopting it changes nothing about the network. */
export function reproduce(state: readonly KubeObject[]): { values: Values; version?: string } {
  const installation = findObject(state, INSTALLATION.kind, 'default');
  const version = installedVersion(state) ?? textAt(installation, 'status', 'calicoVersion');

  const block = (object: KubeObject | undefined): Values => ({
    ...(isMapping(object?.spec) && object.spec),
    enabled: object !== undefined,
  });

  const values: Values = installation ? { installation: block(installation) } : {};
  for (const { kind, key } of installation ? OPTIONAL_COMPONENTS : []) {
    if (key === 'apiServer' || since(version, '3.30')) values[key] = block(findObject(state, kind, 'default'));
  }
  const pluginPath = textAt(installation, 'spec', 'kubeletVolumePluginPath');
  if (pluginPath && !since(version, '3.31')) values.kubeletVolumePluginPath = pluginPath;

  const [host, port] = ['HOST', 'PORT'].map((name) => endpointSetting(state, name));
  if (host) values.kubernetesServiceEndpoint = { host, port: port ?? '6443' };
  const [, registry, image] = /^([^/]+)\/([^:@]+):/.exec(operatorImage(state) ?? '') ?? [];
  if (registry && `${registry}/${image}` !== 'quay.io/tigera/operator') values.tigeraOperator = { registry, image };
  return { values, version };
}
