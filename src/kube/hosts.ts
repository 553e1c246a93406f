import { mappingsAt } from '../common/data.ts';
import type { PodSpec } from '../model/index.ts';

export function isAddress(host: string): boolean {
  return /^[\d.]+$/.test(host) || host.includes(':');
}

/** Also true of the unspecified address, which a client takes to mean its own machine. */
export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[?::1?\]?)$/i.test(host);
}

/** Whether a pod has to ask a name server for this host. */
export function needsLookup(host: string, spec: PodSpec): boolean {
  const inHostsFile = mappingsAt(spec, 'hostAliases').some(({ hostnames }) => [hostnames].flat().includes(host));
  return !isAddress(host) && !inHostsFile && host !== 'localhost' && !host.startsWith('$(');
}
