import { type Lab, startLab } from '../test/lab/index.ts';
import { needsImages, upstreamChart } from '../test/support/conditions.ts';
import { eventually } from '../test/support/eventually.ts';
import { CALICO_IMAGES } from '../test/support/real-calico.ts';
import { UPSTREAM_STEPS } from './install.ts';
import { built, median, type Row, ratioRow } from './measure.ts';

const ROUNDS = 3;
const PATIENCE = { timeout: 5 * 60_000, interval: 200 };
// The same network on both sides: VXLAN, and only the components that carry it.
const VALUES = [
  '--set=goldmane.enabled=false,whisker.enabled=false,installation.calicoNetwork.bgp=Disabled',
  '--set-json=installation.calicoNetwork.ipPools=[{"cidr":"10.244.0.0/16","encapsulation":"VXLAN"}]',
];

async function podsTalk(lab: Lab): Promise<void> {
  await eventually(async () => (await lab.readyNodes()).length === lab.nodes.length, PATIENCE);
  const [left, right] = await Promise.all(lab.nodes.map((node) => lab.startPod(node, node)));
  await eventually(() => lab.ping(left, right), PATIENCE);
}

async function timeToTraffic(command: string, args: string[]): Promise<number> {
  const lab = await startLab({ kubeadm: true, images: CALICO_IMAGES });
  try {
    const started = performance.now();
    const [talking] = await Promise.all([
      podsTalk(lab).then(() => performance.now()),
      lab.run(command, args, { reject: true }),
    ]);
    return talking - started;
  } finally {
    await lab.stop();
  }
}

export async function* firstTrafficRows(): AsyncGenerator<Row> {
  const [chart, crds] = ['tigera-operator-v3.32.1', 'crd.projectcalico.org.v1-v3.32.1'].map(upstreamChart);
  if (!chart || !crds || !needsImages(...CALICO_IMAGES)) return;
  const install = ['install', '--no-verify', '--chart', chart, '--crds-chart', crds, ...VALUES];
  const [ours, theirs]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await timeToTraffic(built('cnistrap.js'), install));
    theirs.push(await timeToTraffic('sh', ['-c', UPSTREAM_STEPS, crds, chart, ...VALUES]));
  }
  const work = "From kubeadm's end to pods that talk, real Calico: `install --no-verify` against upstream's steps";
  yield ratioRow(work, median(ours), median(theirs), 1);
}
