import { isNamedBy } from '../manifests/objects.ts';
import { isWorkload } from '../manifests/workloads.ts';
import type { Inventory, KubeObject, Plugin, Profile, RunningRelease } from '../model/index.ts';

interface PluginAndProfile {
  plugin: Plugin;
  /** What it names outranks what the plugin recognises. */
  profile: Pick<Profile, 'operator' | 'agent'>;
}

export function isOperator({ plugin, profile }: PluginAndProfile, workload: KubeObject): boolean {
  return profile.operator
    ? isNamedBy(workload, profile.operator)
    : (plugin.lifecycle.operator?.matches(workload) ?? false);
}

export function isAgent({ plugin, profile }: PluginAndProfile, workload: KubeObject): boolean {
  return profile.agent ? isNamedBy(workload, profile.agent) : plugin.recognition.isAgent(workload);
}

/** The workloads that must start before the network exists: the plugin's own, and those named as `Kind/name`. */
export function targetsAmong(objects: readonly KubeObject[], plugin: Plugin, names: readonly string[]): KubeObject[] {
  return objects
    .filter(isWorkload)
    .filter((each) => plugin.recognition.isBootstrapWorkload(each) || names.some((name) => isNamedBy(each, name)));
}

/** False for the generic plugin, of whose chart nothing is known. */
export function isKnown({ recognition }: Plugin): boolean {
  return recognition.chartNames.length > 0;
}

/** These write to the CNI folders too, but add to a pod network and do not provide one. */
const ADD_ONS =
  /multus|(istio|linkerd|kuma|consul|ovs|rdma|macvtap)-(.*-)?cni|whereabouts|sriov|spiderpool|cni-plugins/;

export function addsToNetwork({ kind, metadata }: KubeObject): boolean {
  return kind === 'DaemonSet' && ADD_ONS.test(metadata.name);
}

export interface Agent {
  daemonSet: KubeObject;
  plugin: Plugin;
}

/** The DaemonSets that provide a pod network, each with the first of the plugins that recognises it. */
export function agentsAmong(daemonSets: readonly KubeObject[], plugins: readonly Plugin[]): Agent[] {
  return daemonSets.flatMap((daemonSet) => {
    const plugin = plugins.find(({ recognition }) => recognition.isAgent(daemonSet));
    return plugin && !addsToNetwork(daemonSet) ? { daemonSet, plugin } : [];
  });
}

/** The plugin whose chart rendered these objects. The last of `plugins` takes what no other claims. */
export function pluginOfManifests(objects: readonly KubeObject[], plugins: readonly Plugin[]): Plugin {
  const workloads = objects.filter(isWorkload);
  return (
    plugins.find(({ recognition }) => workloads.some(recognition.isBootstrapWorkload)) ?? (plugins.at(-1) as Plugin)
  );
}

/** The live workloads of some plugins, whoever made them. */
export function workloadsOf({ workloads }: Pick<Inventory, 'workloads'>, plugins: readonly Plugin[]): KubeObject[] {
  return workloads.filter((each) => plugins.some(({ recognition }) => recognition.isBootstrapWorkload(each)));
}

export function targetsOf({ plugin, objects, record }: RunningRelease, profile: Profile): KubeObject[] {
  return targetsAmong(objects, plugin, [...profile.targets, ...(record?.targets ?? [])]);
}
