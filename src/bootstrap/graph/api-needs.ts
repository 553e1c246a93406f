import { environmentValue } from '../../manifests/environment.ts';
import { containersOf } from '../../manifests/workloads.ts';
import { mappingsAt, textAt } from '../../model/data.ts';
import { isNamedBy } from '../../model/objects.ts';
import { isKnown } from '../../model/plugin.ts';
import type { PodSpec } from '../../model/pods.ts';
import { findNamed } from '../../model/snapshot.ts';
import { isAddress, isLoopback, needsLookup } from '../hosts.ts';
import type { Actor, Scene } from '../scene.ts';
import { API_SERVICE } from '../snapshot/parts.ts';
import { doubt, FixCost, type Need, type Step } from './steps.ts';

const HOST_VARIABLE = 'KUBERNETES_SERVICE_HOST';
const CLUSTER_NAME = /^kubernetes(\.default)?$|\.svc(\.cluster\.local)?\.?$/;

/** What the cluster offers only once the pod network is up. */
export interface ClusterServices {
  dns: Step;
  /** Absent when nothing will ever implement them. */
  addresses?: Step;
}

function asksClusterDns({ dnsPolicy = 'ClusterFirst', hostNetwork, dnsConfig }: PodSpec): boolean {
  // The resolver falls back on the name servers that the pod adds.
  if (dnsConfig?.nameservers?.length) return false;
  return dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && hostNetwork !== true);
}

function hostValue({ profile, plugin }: Scene): string | undefined {
  return profile.apiEndpoint?.host ?? plugin.bootstrap.apiHostValue;
}

function setHost(scene: Scene, purpose: string): { hint: string; path?: string } {
  const path = hostValue(scene);
  const known = scene.facts.apiEndpoint;
  const example = known && isAddress(known.host) ? ` (${known.host}, port ${known.port})` : '';
  return {
    path,
    hint: `Set ${path ?? `the pods' ${HOST_VARIABLE}`} to the API server's own address${example}${purpose}.`,
  };
}

function viaServiceAddress({ id }: Actor, { addresses }: ClusterServices, scene: Scene): Need[] {
  if (addresses?.given) return [];
  if (addresses) {
    const fix = { ...setHost(scene, ''), object: id, cost: FixCost.oneValue };
    return [{ anyOf: [addresses], reason: 'it calls the API server at its service address', fix }];
  }
  const message = `${id} calls the API server at its service address, which is dead: the cluster has no kube-proxy.`;
  return [{ problem: { rule: 'api-service-address', object: id, message, ...setHost(scene, ', or run kube-proxy') } }];
}

function viaHost(host: string, actor: Actor, services: ClusterServices, scene: Scene): Need[] {
  const { id, spec, values } = actor;
  if (isLoopback(host)) {
    const message = `${id} is on the pod network, where the API server's address ${host} is the pod itself.`;
    const problem = { rule: 'api-loopback', object: id, message, ...setHost(scene, ', which pods can reach too') };
    return spec.hostNetwork === true ? [] : [{ problem }];
  }
  if (!needsLookup(host, spec)) return [];
  const inCluster = CLUSTER_NAME.test(host);
  if (!inCluster && !asksClusterDns(spec)) return [];
  const fix =
    inCluster || actor.origin === 'made'
      ? setHost(scene, ', in place of its name')
      : {
          path: values.dnsPolicy,
          hint: `Set ${values.dnsPolicy ?? `the dnsPolicy of ${id}`} to Default, so that the node resolves ${host}.`,
        };
  return [
    { anyOf: [services.dns], reason: `it looks up ${host}`, fix: { ...fix, object: id, cost: FixCost.oneValue } },
  ];
}

function surelyCallsApi({ object, origin, isAgent }: Actor, { plugin, profile }: Scene): boolean {
  if (origin === 'made') return true;
  if (isKnown(plugin)) return plugin.recognition.isBootstrapWorkload(object);
  // Of any other chart this is known only when its profile says how the address is given, and to which workloads.
  const { apiEndpoint, operator, agent, targets } = profile;
  const callers = operator || agent ? [operator, agent] : targets;
  return (
    apiEndpoint !== undefined &&
    (callers.length > 0 ? callers.some((name) => name && isNamedBy(object, name)) : isAgent)
  );
}

/** What stands between a workload and the API server. */
export function apiNeeds(actor: Actor, services: ClusterServices, scene: Scene): Need[] {
  const { plugin, rendering, snapshot } = scene;
  if (actor.origin === 'assumed' || !(actor.essential || actor.origin === 'made')) return [];
  const containers = containersOf(actor.spec);
  const host =
    plugin.bootstrap.apiHost?.(rendering) ??
    containers.map((container) => environmentValue(container, HOST_VARIABLE, rendering.configMaps)).find(Boolean);
  const setElsewhere = containers.some((each) => mappingsAt(each, 'env').some(({ name }) => name === HOST_VARIABLE));
  if (!host && setElsewhere) return [];

  const { namespace, name } = API_SERVICE;
  const direct = host && host !== textAt(findNamed(snapshot.services, namespace, name), 'spec', 'clusterIP');
  const sure = surelyCallsApi(actor, scene);
  return doubt(direct ? viaHost(host, actor, services, scene) : viaServiceAddress(actor, services, scene), !sure);
}
