// What people do to a cluster that runs the bundled Calico chart, for test/e2e/sequences.test.ts.
import fc from 'fast-check';

const NETWORK = 'installation.calicoNetwork';
const pools = (...list) => [
  '--set-json',
  `${NETWORK}.ipPools=${JSON.stringify(list.map((pool) => ({ encapsulation: 'VXLAN', ...pool })))}`,
];
const [LOW, HIGH] = [{ cidr: '10.244.0.0/17' }, { cidr: '10.244.128.0/17' }];

/** `names` are what a command may change or lose because it says so. */
const COMMANDS = [
  { args: ['install'] },
  { args: ['install', ...pools(LOW)], names: ['natOutgoing'] },
  { args: ['upgrade'] },
  { args: ['upgrade', '--set', 'goldmane.enabled=true'] },
  { args: ['upgrade', '--reuse-values', '--set', 'podLabels.team=net'] },
  { args: ['upgrade', '--reuse-values', '--set', `${NETWORK}.mtu=1400`], names: ['mtu'] },
  {
    args: ['upgrade', '--reuse-values', ...pools({ cidr: '10.244.0.0/16', natOutgoing: 'Disabled' })],
    names: ['natOutgoing'],
  },
  { args: ['upgrade', ...pools({ ...LOW, natOutgoing: 'Disabled' }, HIGH)], names: ['natOutgoing'] },
  { args: ['upgrade', '--reuse-values', ...pools(HIGH), '--allow', 'pool-removed'], names: ['pool', 'natOutgoing'] },
  { args: ['upgrade', '--set', 'podLabels.a=b', '--allow', 'values-dropped'], names: ['mtu', 'natOutgoing'] },
  { args: ['upgrade', '--reuse-values', '--set', 'installation.enabled=false'] },
  { args: ['install', '--allow', 'manual-edit'], names: ['mtu', 'natOutgoing'] },
  { args: ['rollback'], names: ['mtu', 'natOutgoing'] },
  { args: ['rollback', '1'], names: ['mtu', 'natOutgoing'] },
  { args: ['adopt', '--yes'] },
  { args: ['adopt', '--yes', '--release', 'network'] },
  { args: ['pause'] },
  { args: ['resume'] },
  { args: ['uninstall', '--yes'], names: ['agent', 'mtu', 'natOutgoing'] },
  { args: ['uninstall', '--yes', '--delete-crds'], names: ['agent', 'mtu', 'natOutgoing', 'pool', 'crd'] },
];

const patch = (content) => [
  'patch',
  'installation',
  'default',
  '--type=merge',
  '-p',
  JSON.stringify({ spec: content }),
];
const RECORD = ['configmap', 'cnistrap-hand-over', '-n', 'kube-system'];
const OTHERS = [
  { helm: ['upgrade', 'RELEASE', 'CHART', '--reuse-values', '--set', 'podLabels.by=helm'] },
  {
    helm: [
      'upgrade',
      'RELEASE',
      'CHART',
      '--reuse-values',
      '--set',
      'nodeSelector.pool=typo',
      '--wait',
      '--timeout=2s',
    ],
  },
  { helm: ['rollback', 'RELEASE'] },
  { kubectl: patch({ calicoNetwork: { mtu: 1300 } }) },
  { kubectl: ['set', 'env', 'deployment/tigera-operator', '-n', 'tigera-operator', 'DEBUG=1'] },
  { kubectl: ['delete', 'clusterrolebinding', 'tigera-operator'] },
  { kubectl: ['delete', ...RECORD] },
  { kubectl: ['patch', ...RECORD, '-p', '{"data":{"record.json":"{\\"formatVersion\\":1}"}}'] },
];

const command = fc.constantFrom(...COMMANDS);
const killed = fc
  .tuple(command, fc.integer({ min: 2, max: 12 }))
  .map(([each, killAfterWrite]) => ({ ...each, killAfterWrite }));
const step = fc.oneof(
  { arbitrary: command, weight: 4 },
  { arbitrary: killed, weight: 2 },
  { arbitrary: fc.constantFrom(...OTHERS), weight: 3 },
);
const sequence = fc.record({
  helm: fc.constantFrom(3, 4),
  first: fc.constantFrom(COMMANDS[0], COMMANDS[1]),
  rest: fc.array(step, { minLength: 5, maxLength: 5 }),
});

export function sequenceOf(seed) {
  const [{ helm, first, rest }] = fc.sample(sequence, { seed: seed * 7919, numRuns: 1, unbiased: true });
  return { helm, steps: [first, ...rest] };
}
