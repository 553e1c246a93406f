import { isWorkload } from '../manifests/workloads.ts';
import type { KubeObject } from '../model/objects.ts';
import { isNamedBy } from '../model/objects.ts';
import type { Plugin } from '../model/plugin.ts';
import type { Profile } from '../model/profile.ts';

interface Casting {
  plugin: Plugin;
  /** What it names outranks what the plugin recognises. */
  profile: Profile;
}

export function isOperator({ plugin, profile }: Casting, workload: KubeObject): boolean {
  return profile.operator
    ? isNamedBy(workload, profile.operator)
    : (plugin.lifecycle.operator?.matches(workload) ?? false);
}

export function isAgent({ plugin, profile }: Casting, workload: KubeObject): boolean {
  return profile.agent ? isNamedBy(workload, profile.agent) : plugin.recognition.isAgent(workload);
}

/** The workloads that must start before the network exists: the plugin's own, and those named as `Kind/name`. */
export function targetsAmong(objects: readonly KubeObject[], plugin: Plugin, names: readonly string[]): KubeObject[] {
  return objects
    .filter(isWorkload)
    .filter((each) => plugin.recognition.isBootstrapWorkload(each) || names.some((name) => isNamedBy(each, name)));
}
