import { ClusterClient } from '../cluster/client.ts';
import { findTarget, type Target } from '../cluster/kubeconfig.ts';
import type { Session } from '../workflows/api.ts';
import { profileSource } from './inputs/profiles.ts';
import { type ProcessRuntime, withRuntime } from './runtime.ts';
import type { Settings } from './settings/table.ts';

// Someone who asks how a cluster is doing wants to hear soon that it is down.
const IMPATIENT_MS = 4000;

export interface ProcessSession extends Session {
  runtime: ProcessRuntime;
  target: Target;
}

/** Runs work against the kubeconfig's cluster. A `patient` session waits out faults for as long as `--timeout`. */
export function withCluster<T>(
  settings: Settings,
  work: (session: ProcessSession) => Promise<T>,
  { patient = false }: { patient?: boolean } = {},
): Promise<T> {
  return withRuntime(settings, (runtime) => {
    const target = findTarget(settings.kubeconfig, settings.kubeContext);
    const cluster = new ClusterClient(target, {
      signal: runtime.signal,
      faultMs: patient ? Infinity : IMPATIENT_MS,
      onFault(reason) {
        runtime.apiFault = reason;
      },
    });
    return work({ cluster, runtime, target, profiles: profileSource });
  });
}
