// An install does not wait for what the network works without, so a look just after it finds such pods starting.

import { conditionOf, isTrue } from '../../manifests/objects.ts';
import { podLabelsOf, podSpecOf } from '../../manifests/workloads.ts';
import type { ObservedWorkload, Pod } from '../../model/index.ts';
import type { PodFault } from './pod-faults.ts';

const PULL_MS = 120_000;
/** Kubernetes' default. */
const PERIOD_SECONDS = 10;
/** A kubelet takes this long to report. */
const REPORT_MS = 5000;

/** Of cluster DNS, one pod is needed. */
function isAddOn({ workload, role, pods }: ObservedWorkload): boolean {
  const isNeeded = podLabelsOf(workload)['k8s-app'] === 'kube-dns' && !pods.some((pod) => isTrue(pod, 'Ready'));
  return role === 'support' && workload.kind === 'Deployment' && !isNeeded && !podSpecOf(workload)?.hostNetwork;
}

/** The first probe comes before most programs listen, so the second one counts. */
function dueAt(pod: Pod): number {
  const dueTimes = (pod.status?.containerStatuses ?? [])
    .filter(({ ready }) => !ready)
    .map(({ name, state, restartCount }) => {
      if (restartCount) return -Infinity;
      if (!state?.running) return Date.parse(conditionOf(pod, 'PodScheduled')?.lastTransitionTime ?? '') + PULL_MS;
      const { initialDelaySeconds = 0, periodSeconds = PERIOD_SECONDS } =
        pod.spec?.containers?.find((each) => each.name === name)?.readinessProbe ?? {};
      return Date.parse(state.running.startedAt ?? '') + (initialDelaySeconds + 2 * periodSeconds) * 1000 + REPORT_MS;
    });
  return dueTimes.length > 0 ? Math.min(...dueTimes) : Date.parse(pod.metadata.creationTimestamp ?? '') + PULL_MS;
}

/** What to say instead of a pod that is not ready, while it has not had the time. */
export function whileStarting(watched: ObservedWorkload, pod: Pod, fault: PodFault, now: number): PodFault {
  if (fault.rule !== 'pod-not-ready' || !isAddOn(watched) || !(now < dueAt(pod))) return fault;
  return {
    rule: 'optional-not-ready',
    depth: 'start',
    trouble: 'is still starting',
    hint: 'The network works without it. Look again in two minutes.',
    evidence: [],
  };
}
