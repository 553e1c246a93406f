import { type Lab, startLab } from '../test/lab/index.ts';
import { upstreamChart } from '../test/support/conditions.ts';
import { built, median, type Row, ratioRow, timeOf } from './measure.ts';

const ROUNDS = 7;

/** A script for `sh -c`, whose arguments are the CRD chart, the chart, and any values. */
export const UPSTREAM_STEPS = [
  'kubectl create namespace tigera-operator',
  'helm template calico-crds "$0" | kubectl apply --server-side -f -',
  'helm install calico "$@" --namespace tigera-operator',
].join(' && ');

/** Each run gets a cluster of its own, so that none finds another's CRDs or caches. */
async function onEmptyCluster(argv: string[]): Promise<number> {
  const lab: Lab = await startLab({ nodes: 0, simulated: true, kubeProxy: true });
  try {
    return timeOf({ argv, env: lab.env(4) });
  } finally {
    await lab.stop();
  }
}

export async function* installRows(): AsyncGenerator<Row> {
  const [chart, crds] = ['tigera-operator-v3.32.1', 'crd.projectcalico.org.v1-v3.32.1'].map(upstreamChart);
  if (!chart || !crds) return;
  const [ours, theirs]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await onEmptyCluster([built('cnistrap.js'), 'install', '--chart', chart, '--crds-chart', crds]));
    theirs.push(await onEmptyCluster(['sh', '-c', UPSTREAM_STEPS, crds, chart]));
  }
  yield ratioRow(
    "`install` of upstream v3.32.1 to `awaiting-nodes` against upstream's steps",
    median(ours),
    median(theirs),
    1,
  );
}
