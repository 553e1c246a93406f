import { formatPort, hostPortsOf } from '../../kube/host-ports.ts';
import { addedCapabilities, isPrivileged } from '../../kube/pod-security.ts';
import { idOf } from '../../manifests/objects.ts';
import { hostFoldersOf } from '../../manifests/pod-spec.ts';
import { containersOf, podSpecOf } from '../../manifests/workloads.ts';
import type { HostAccess, ImageUse, KubeObject, PodSpec } from '../../model/index.ts';

export function imagesOf(rendered: readonly KubeObject[], operatorManaged: readonly KubeObject[]): ImageUse[] {
  const uses = new Map<string, ImageUse>();
  for (const workload of [...rendered, ...operatorManaged]) {
    for (const { image } of containersOf(podSpecOf(workload))) {
      if (typeof image !== 'string') continue;
      const use = uses.get(image) ?? { image, byOperator: operatorManaged.includes(workload), usedBy: [] };
      uses.set(image, { ...use, usedBy: [...new Set([...use.usedBy, idOf(workload)])] });
    }
  }
  return [...uses.values()];
}

function accessOf(spec: PodSpec): string[] {
  const capabilities = addedCapabilities(spec);
  return [
    ...(['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((field) => spec[field] === true),
    ...(isPrivileged(spec) ? ['privileged'] : []),
    ...(capabilities.length > 0 ? [`capabilities ${capabilities.join(' ')}`] : []),
    ...hostPortsOf(spec).map((port) => `port ${formatPort(port)}`),
    ...hostFoldersOf(spec).map(({ path, readOnly }) => `${readOnly ? 'reads' : 'writes'} ${path}`),
  ];
}

export function hostAccessOf(rendered: readonly KubeObject[], operatorManaged: readonly KubeObject[]): HostAccess[] {
  return [...rendered, ...operatorManaged]
    .map((workload) => ({
      object: idOf(workload),
      byOperator: operatorManaged.includes(workload),
      access: accessOf(podSpecOf(workload) ?? {}),
    }))
    .filter(({ access }) => access.length > 0);
}
