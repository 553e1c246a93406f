import { mappingsAt, textAt } from '../common/data.ts';
import { containersOf } from '../manifests/workloads.ts';
import type { PodSpec } from '../model/index.ts';

export interface HostPort {
  port: number;
  protocol: string;
  /** Absent when it listens on every address. */
  address?: string;
}

/** The ports that the scheduler reserves for a pod. On the host network every declared port is one. */
export function hostPortsOf(spec: PodSpec | undefined): HostPort[] {
  const lasting = containersOf(spec).filter(
    (container) => !spec?.initContainers?.includes(container) || textAt(container, 'restartPolicy') === 'Always',
  );
  return lasting
    .flatMap((container) => mappingsAt(container, 'ports'))
    .map((port) => ({
      port: Number(port.hostPort || (spec?.hostNetwork ? port.containerPort : 0)),
      protocol: textAt(port, 'protocol') ?? 'TCP',
      address: port.hostIP === '0.0.0.0' ? undefined : textAt(port, 'hostIP'),
    }))
    .filter(({ port }) => port > 0);
}

/** The first of the wanted ports that one of the taken ports rules out. */
export function firstClash(wanted: readonly HostPort[], taken: readonly HostPort[]): HostPort | undefined {
  return wanted.find((a) =>
    taken.some(
      (b) => a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address),
    ),
  );
}

export function formatPort({ port, protocol }: HostPort): string {
  return `${port}/${protocol}`;
}
