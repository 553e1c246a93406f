import { buildSteps } from '../../bootstrap/graph/build.ts';
import { solve } from '../../bootstrap/graph/solve.ts';
import { capacityFindings } from '../../bootstrap/rules/capacity.ts';
import { blindSpots, clusterFindings } from '../../bootstrap/rules/cluster.ts';
import { neighbourFindings } from '../../bootstrap/rules/neighbours.ts';
import { type Installing, sceneOf } from '../../bootstrap/scene.ts';
import { seatActors } from '../../bootstrap/seating.ts';
import type { Verdict } from '../../model/findings.ts';
import type { Graph } from '../../model/graph.ts';
import { plugins, unsupportedPlugins } from '../../plugins/registry.ts';

export interface Analysis extends Verdict {
  graph: Graph;
}

/** Whether an install can finish on a cluster, and what waits for what on the way. */
export function analyse(installing: Installing): Analysis {
  const scene = sceneOf(installing);
  const seating = seatActors(scene);
  const { findings: obstacles, graph } = solve(buildSteps(scene, seating));
  const findings = [
    ...neighbourFindings(scene, plugins, unsupportedPlugins),
    ...obstacles,
    ...capacityFindings(scene, seating),
    ...clusterFindings(scene),
  ];
  return { findings, notChecked: blindSpots(scene), graph };
}
