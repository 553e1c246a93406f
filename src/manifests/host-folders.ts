import { mappingsAt, textAt } from '../model/data.ts';
import type { KubeObject } from '../model/objects.ts';
import type { PodSpec } from '../model/pods.ts';
import { containersOf, podSpecOf } from './workloads.ts';

export interface HostFolder {
  path: string;
  readOnly: boolean;
}

export function hostFoldersOf(spec: PodSpec | undefined): HostFolder[] {
  const mounts = containersOf(spec).flatMap((container) => mappingsAt(container, 'volumeMounts'));
  return mappingsAt(spec, 'volumes').flatMap((volume) => {
    const path = textAt(volume, 'hostPath', 'path');
    const uses = mounts.filter(({ name }) => name === volume.name);
    return path ? { path, readOnly: uses.length > 0 && uses.every((mount) => mount.readOnly === true) } : [];
  });
}

// Covers /etc/cni/net.d and /opt/cni/bin, and where k3s, MicroK8s and OpenShift move them to.
const CNI_FOLDER = /\/cni(\/(net\.d|bin|conf)(\/.*)?)?\/?$|\/cni-network\/?$/;
const NOT_FOR_PLUGINS = /^\/(var\/)?(log|run|lib)\/([^/]+\/)?cni\/?$/;

/** Whether a workload can write to a host folder from which the container runtime loads network plugins. */
export function mountsCniFolder(object: KubeObject): boolean {
  return hostFoldersOf(podSpecOf(object)).some(
    ({ path, readOnly }) => !readOnly && CNI_FOLDER.test(path) && !NOT_FOR_PLUGINS.test(path),
  );
}
