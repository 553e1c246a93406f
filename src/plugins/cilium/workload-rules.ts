import { checkDaemonSetUpdate, checkPodSettings } from '../../checks/network/pod-settings.ts';
import { dig, isMapping } from '../../common/data.ts';
import { stepsOf, valueAt } from '../../common/paths.ts';
import type { Issue, RuleInput } from '../../model/index.ts';
import { holds } from './requirements.ts';

const DAEMON_SETS = ['updateStrategy', 'envoy.updateStrategy', 'nodeinit.updateStrategy'];
const DEPLOYMENTS = ['operator', 'hubble.relay', 'hubble.ui', 'clustermesh.apiserver'];

export const WORKLOAD_DEFAULTS_USED = DEPLOYMENTS.flatMap((owner) => [
  ...['maxSurge', 'maxUnavailable'].map((limit) => `${owner}.updateStrategy.rollingUpdate.${limit}`),
  `${owner}.podDisruptionBudget.maxUnavailable`,
]);

/** The chart's workloads as the API server will check them. */
export function* checkWorkloads({ values }: RuleInput): Generator<Issue> {
  // These hold a person's own keys.
  const { global: _shared, extraConfig: _options, ...own } = values;
  yield* checkPodSettings(own);
  for (const path of DAEMON_SETS) yield* checkDaemonSetUpdate(valueAt(values, path), stepsOf(path));
  for (const path of DEPLOYMENTS.map((owner) => `${owner}.updateStrategy`)) {
    const strategy = valueAt(values, path);
    if (dig(strategy, 'type') !== 'Recreate' || !isMapping(dig(strategy, 'rollingUpdate'))) continue;
    const message = "Kubernetes refuses Recreate beside rollingUpdate, which the chart's defaults set.";
    yield { rule: 'pod-setting', path: `${path}.type`, message, hint: `Set ${path}.rollingUpdate to null.` };
  }
  for (const path of DEPLOYMENTS.map((owner) => `${owner}.podDisruptionBudget`)) {
    if (
      !holds(values, { [`${path}.enabled`]: true, [`${path}.minAvailable`]: 'set', [`${path}.maxUnavailable`]: 'set' })
    )
      continue;
    const message = "Kubernetes refuses minAvailable beside maxUnavailable, which the chart's defaults set.";
    yield { rule: 'pod-setting', path: `${path}.minAvailable`, message, hint: `Set ${path}.maxUnavailable to null.` };
  }
}
