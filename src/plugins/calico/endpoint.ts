import { tagOf } from '../../checks/network/image.ts';
import { dig } from '../../common/data.ts';
import { isAddress, isLoopback } from '../../kube/hosts.ts';
import { ENDPOINT_CONFIG_MAP } from '../../kube/snapshot/parts.ts';
import { findObject } from '../../manifests/objects.ts';
import type { ConfigAddition, KubeObject } from '../../model/index.ts';
import { has, operatorImage, versionOfOperator } from './versions.ts';

/** The ConfigMap from which the operator learns the API server's own address. */
export function endpointConfigMap(objects: readonly KubeObject[]): KubeObject | undefined {
  return findObject(objects, 'ConfigMap', ENDPOINT_CONFIG_MAP);
}

/** One of its settings, such as `HOST` or `PORT`. */
export function endpointSetting(objects: readonly KubeObject[], name: string): string | undefined {
  return String(dig(endpointConfigMap(objects), 'data', `KUBERNETES_SERVICE_${name}`) ?? '') || undefined;
}

/** From v3.32 the operator gives its pod-network pods the API server's address only under keys that upstream's chart lacks. */
export function withoutKubeProxy(objects: readonly KubeObject[]): ConfigAddition[] {
  const configMap = endpointConfigMap(objects);
  const host = endpointSetting(objects, 'HOST');
  const podsCanReachIt = host !== undefined && isAddress(host) && !isLoopback(host);
  const isMissing =
    has('podNetworkEndpoint', versionOfOperator(tagOf(operatorImage(objects)))) &&
    !endpointSetting(objects, 'HOST_POD_NETWORK');
  if (!configMap || !podsCanReachIt || !isMissing) return [];
  return ['HOST', 'PORT'].map((name) => ({
    configMap,
    key: `KUBERNETES_SERVICE_${name}_POD_NETWORK`,
    value: endpointSetting(objects, name) ?? '',
    reason: 'with no kube-proxy, pods on the pod network cannot use the service address of the API server',
  }));
}
