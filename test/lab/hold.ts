// Keeps a lab running until Ctrl-C, for work by hand: npx tsx test/lab/hold.ts [NODES] [OPTIONS AS JSON]
import { startLab } from './index.ts';

const lab = await startLab({ nodes: Number(process.argv[2] ?? 2), ...JSON.parse(process.argv[3] ?? '{}') });
console.log(lab.folder);
console.error(`export KUBECONFIG=${lab.kubeconfig} PATH=${lab.env().PATH.split(':')[0]}:$PATH`);
