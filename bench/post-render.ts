import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsShared, sharedFolder } from '../test/support/conditions.ts';
import { toolPath } from '../test/support/tools.ts';
import { built, limitRow, peakMemory, type Row, ratioRow, sideBySide, throughPipes } from './measure.ts';

const stream = (name: string): string => readFileSync(`${sharedFolder}/upstream/streams/${name}.helm3.yaml`, 'utf8');

const agent = (number: number): string => `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent-${number}}
spec:
  template:
    spec:
      containers: [{name: agent, volumeMounts: [{name: cni, mountPath: /cni}]}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
`;
const agents = (count: number): string[] => Array.from({ length: count }, (_, number) => agent(number));
const withData = (data: string): string => `${agent(0)}---\napiVersion: own.example/v1\nkind: Data\ndata:\n  ${data}\n`;

const GROWING: [name: string, size: number, textOf: (size: number) => string][] = [
  [
    'targets in one List',
    30,
    (size) =>
      `kind: List\nitems:\n${agents(size)
        .map((each) => `- ${each.trim().replaceAll('\n', '\n  ')}\n`)
        .join('')}`,
  ],
  ['targets', 500, (size) => agents(size).join('---\n')],
  ['aliases', 2500, (size) => withData(`a: &a [a]\n  b: [${Array(size).fill('*a')}]`)],
  ['bytes in one quoted scalar', 2_900_000, (size) => withData(`a: "${'a'.repeat(size)}"`)],
];

/** The usual way to use Kustomize as a post-renderer, making one patch. */
function kustomize(folder: string, deployment: string): string[] {
  const patch = '[{"op": "add", "path": "/spec/template/spec/hostNetwork", "value": true}]';
  const patches = [{ target: { kind: 'Deployment', name: deployment }, patch }];
  writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ resources: ['all.yaml'], patches }));
  return ['sh', '-c', 'cat >all.yaml && exec "$0" build .', toolPath('kustomize')];
}

export function* postRenderRows(folder: string): Generator<Row> {
  if (!needsShared()) return;
  const saved = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  // The stock operator needs nothing, so host networking is taken off to give cnistrap an edit to make too.
  const calico = stream('tigera-operator-v3.32.1').replace(/^ *hostNetwork: true\n/m, '');
  const crds = stream('crd.projectcalico.org.v1-v3.32.1');
  const cases = [
    { name: 'Calico, 20 KB', text: calico, target: 'tigera-operator', ofKustomize: 0.8, ofNode: 3, rounds: 31 },
    {
      name: 'Cilium, 77 KB',
      text: stream('cilium-hubble-1.20.0'),
      target: 'cilium-operator',
      ofKustomize: 0.5,
      ofNode: 5,
      rounds: 31,
    },
    {
      name: 'with CRDs, 3 MB',
      text: crds + calico,
      target: 'tigera-operator',
      ofKustomize: 0.1,
      ofNode: 5,
      rounds: 11,
    },
  ];
  const executables = { binary: [built('bin/cnistrap'), 'post-render'], npm: [built('cnistrap-post-render.js')] };

  for (const { name, text, target, ofKustomize, ofNode, rounds } of cases) {
    const stdin = saved('stream.yaml', text);
    const commands = [
      executables.binary,
      kustomize(folder, target),
      executables.npm,
      ['node', '-e', 'process.stdin.resume()'],
    ];
    const [binary, theirs, npm, node] = sideBySide(
      rounds,
      ...commands.map((argv) => throughPipes({ argv, stdin, cwd: folder })),
    );
    yield ratioRow(`Binary against Kustomize: ${name}`, binary, theirs, ofKustomize);
    yield ratioRow(`npm executable against a bare Node.js: ${name}`, npm, node, ofNode);
  }

  const [small, large] = [saved('3.yaml', crds + calico), saved('30.yaml', crds.repeat(10) + calico)];
  for (const [name, argv] of Object.entries(executables)) {
    const [ten, one] = sideBySide(5, ...[large, small].map((stdin) => throughPipes({ argv, stdin })));
    yield ratioRow(`30 MB against 3 MB: ${name}`, ten, one, 12);
    yield limitRow(`Peak memory on 30 MB: ${name}`, peakMemory(throughPipes({ argv, stdin: large })), 'MB', 300);
  }

  for (const [name, size, textOf] of GROWING) {
    const [ten, one] = [10, 1].map((times) =>
      throughPipes({ argv: executables.binary, stdin: saved(`${times}.yaml`, textOf(size * times)) }),
    );
    const [slow, quick] = sideBySide(1, ten, one);
    yield ratioRow(`${(size * 10).toLocaleString('en')} ${name} against a tenth: binary`, slow, quick, 12);
    yield limitRow('Its peak memory', peakMemory(ten), 'MB', 300);
  }
}
