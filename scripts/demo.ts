// The story that scripts/demo tells, on a lab cluster that is gone again at the end.
import { execa } from 'execa';
import colors from 'picocolors';
import { inheritedEnvironment } from '../test/lab/environment.ts';
import { busyboxImage, type Lab, startLab } from '../test/lab/index.ts';
import { eventually } from '../test/support/eventually.ts';

const install = ['install', '--profile', 'charts/labnet/profile.yaml'];

function say(text: string): void {
  console.log(`\n${colors.bold(text)}`);
}

async function show(lab: Lab, program: 'kubectl' | 'cnistrap', ...args: string[]): Promise<void> {
  console.log(colors.dim(`$ ${program} ${args.join(' ')}`));
  const env = { ...inheritedEnvironment(), ...lab.env() };
  const file = program === 'cnistrap' ? 'dist/cnistrap.js' : program;
  await execa(file, args, { env, extendEnv: false, stdio: ['ignore', 'inherit', 'inherit'] });
}

async function withRealNodes(lab: Lab): Promise<void> {
  // The nodes reach no registry, so the probes take the image that they have.
  await show(lab, 'cnistrap', ...install, '--verify', '--image', busyboxImage);
  say('Both nodes are Ready.');
  await show(lab, 'kubectl', 'get', 'nodes');

  say('A pod on one node reaches a pod on the other.');
  const [, right] = await Promise.all([lab.startPod('left', 'n1'), lab.startPod('right', 'n2')]);
  await show(lab, 'kubectl', 'get', 'pods', '-o', 'wide');
  await show(lab, 'kubectl', 'exec', 'left', '--', 'ping', '-c', '3', right.ip);
}

async function withSimulatedNodes(lab: Lab): Promise<void> {
  await show(lab, 'cnistrap', ...install, '--no-wait');
  say("The real scheduler has put the patched operator on a NotReady node, on the node's own network.");
  await eventually(async () => (await lab.get('pods', '-n', 'labnet')).items[0].status.phase === 'Running');
  await show(lab, 'kubectl', 'get', 'pods', '-n', 'labnet', '-o', 'wide');
  say('That is all that simulated nodes can show: they run no containers, so they stay NotReady and carry no traffic.');
  console.log('To see the rest, run this on Linux: sudo env "PATH=$PATH" scripts/demo');
}

async function demo(): Promise<void> {
  say('Starting a throwaway cluster with two nodes and no CNI plugin.');
  const lab = await startLab({ kubeadmConfig: true });
  try {
    await show(lab, 'kubectl', 'get', 'nodes');
    say('Installing labnet, a CNI plugin whose operator cannot start on these nodes as its chart is written.');
    await (lab.simulated ? withSimulatedNodes(lab) : withRealNodes(lab));
  } finally {
    await lab.stop();
    say('The cluster has been removed.');
  }
}

await demo().catch((error) => {
  console.error(`The demo failed. ${error.message}`);
  process.exitCode = 1;
});
