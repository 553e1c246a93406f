import { dig, mappingsAt } from '../common/data.ts';
import { containersOf } from '../manifests/workloads.ts';
import type { PodSpec } from '../model/index.ts';
import { hostPortsOf } from './host-ports.ts';

export const ENFORCE_LABEL = 'pod-security.kubernetes.io/enforce';
/** The labels of a namespace that admits host-network pods. */
export const PRIVILEGED = { [ENFORCE_LABEL]: 'privileged' };

const BASELINE_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );

/** One security setting of each container, falling back on the pod's. */
function settings(spec: PodSpec, ...path: string[]): unknown[] {
  return containersOf(spec).map((each) => dig(each.securityContext, ...path) ?? dig(spec.securityContext, ...path));
}

export function addedCapabilities(spec: PodSpec): string[] {
  return [
    ...new Set(
      settings(spec, 'capabilities', 'add')
        .flatMap((added) => added ?? [])
        .map(String),
    ),
  ];
}

export function isPrivileged(spec: PodSpec): boolean {
  return settings(spec, 'privileged').includes(true);
}

function baselineBreaches(spec: PodSpec): (string | false)[] {
  const capabilities = addedCapabilities(spec).filter((name) => !BASELINE_CAPABILITIES.includes(name));
  return [
    ...(['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((field) => spec[field] === true),
    mappingsAt(spec, 'volumes').some(({ hostPath }) => hostPath) && 'hostPath volumes',
    hostPortsOf(spec).length > 0 && 'host ports',
    isPrivileged(spec) && 'a privileged container',
    capabilities.length > 0 && `capability ${capabilities.join(', ')}`,
    settings(spec, 'seccompProfile', 'type').includes('Unconfined') && 'unconfined seccomp',
  ];
}

function restrictedBreaches(spec: PodSpec): (string | false)[] {
  const dropsAll = settings(spec, 'capabilities', 'drop').every((dropped) => [dropped].flat().includes('ALL'));
  return [
    !settings(spec, 'allowPrivilegeEscalation').every((allowed) => allowed === false) && 'privilege escalation',
    (!settings(spec, 'runAsNonRoot').every(Boolean) || settings(spec, 'runAsUser').includes(0)) && 'running as root',
    (!dropsAll || addedCapabilities(spec).some((name) => name !== 'NET_BIND_SERVICE')) && 'capabilities',
    !settings(spec, 'seccompProfile', 'type').every(Boolean) && 'no seccomp profile',
  ];
}

/** What a Pod Security level forbids in a pod. Kubernetes takes a level that it does not know as `restricted`. */
export function securityBreaches(spec: PodSpec, level: string | undefined): string[] {
  if (level === undefined || level === 'privileged') return [];
  const baseline = baselineBreaches(spec).filter((breach) => breach !== false);
  if (level === 'baseline' || baseline.length > 0) return baseline;
  return restrictedBreaches(spec).filter((breach) => breach !== false);
}
