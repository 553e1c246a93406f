import { atLeast } from '../../common/versions.ts';
import type { Shape } from '../../model/shape.ts';
import { each, fields, type Keys, lazyFields, listOf, oneOf } from '../../profiles/shapes/build.ts';
import { podShapes } from '../../profiles/shapes/pods.ts';

const COUNT = { min: 0, max: 2 ** 31 - 1 };

export interface Workload {
  containers: (string | false)[];
  initContainers?: (string | false)[];
  /** The names of the container ports that can be moved. */
  ports?: string[];
  hasStrategy?: boolean;
  /** More keys of the pod spec. */
  pod?: Keys;
}

export function crdPodShapes(version: string): ReturnType<typeof podShapes> {
  return podShapes({ hasRecentKeys: atLeast(version, '3.30') });
}

export function rollingUpdate(): Shape {
  return fields(each('maxSurge maxUnavailable', 'amount'));
}

function overrideKeys(
  version: string,
  { containers, initContainers, ports, hasStrategy = false, pod }: Workload,
): Keys {
  const { textMap, resources, affinity, tolerations } = crdPodShapes(version);
  const metadata = fields({ labels: textMap, annotations: textMap });
  const portList =
    ports && listOf(fields({ name: oneOf(...ports), containerPort: 'integer' }, 'name', 'containerPort'));
  const named = (names: (string | false)[], more?: Keys): Shape =>
    listOf(fields({ name: oneOf(...names), resources, ...more }, 'name'));
  const spec = fields({
    affinity,
    tolerations,
    nodeSelector: textMap,
    containers: named(containers, { ports: portList ?? false }),
    initContainers: initContainers ? named(initContainers) : false,
    ...pod,
  });
  return {
    metadata,
    spec: fields({
      minReadySeconds: COUNT,
      strategy: hasStrategy && fields({ rollingUpdate: rollingUpdate() }),
      template: fields({ metadata, spec }),
    }),
  };
}

/** What the operator lets a custom resource override in one of its Deployments or DaemonSets. */
export function overrides(version: string, workload: Workload): Shape {
  return lazyFields(() => overrideKeys(version, workload));
}

/** The pod keys that the operator's Deployments with a strategy share. */
export function replicatedPod(): Keys {
  return { terminationGracePeriodSeconds: COUNT, topologySpreadConstraints: podShapes().spread };
}
