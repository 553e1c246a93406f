import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { busyboxImage, type Lab } from '../../lab/index.ts';
import { eventually } from '../../support/index.ts';
import { onLab, remove } from '../../support/on-lab.ts';

export const tunnelnetProfile = fileURLToPath(new URL('../../fixtures/tunnelnet/profile.yaml', import.meta.url));
export const RECORD_PATH = '/api/v1/namespaces/kube-system/configmaps/cnistrap-hand-over';

/** Runs cnistrap for the stand-in plugin, with the lab's image for its probes. */
export function withTunnelnet(lab: Lab) {
  const env = { CNISTRAP_PROFILE: tunnelnetProfile, CNISTRAP_IMAGE: busyboxImage };
  return (...args) => onLab(lab)(args, { env });
}

export const sh = (lab: Lab, node, script) => lab.onNode(node, 'sh', ['-ec', script]);

export const wordsOf = (finding) => [finding?.message, ...(finding?.evidence ?? []), finding?.hint].join('\n');

export const alarms = ({ report }) => report.findings.filter(({ severity }) => severity !== 'info');

export async function expectNoProbes(lab: Lab) {
  expect(
    await lab.kubectl('get', 'pods,services,jobs,networkpolicies,namespaces', '-A', '-lcnistrap.io/probe', '-oname'),
  ).toBe('');
}

export const restartDns = (lab: Lab) =>
  lab.kubectl('delete', 'pods', '-n', 'kube-system', '-lk8s-app=kube-dns', '--grace-period=1');

/** Takes a kubeadm lab back to nodes that have never had a network. */
export async function removeTunnelnet(lab: Lab) {
  await lab.kubectl('scale', '-n', 'kube-system', 'deployment/coredns', '--replicas=0');
  await lab.helm(4, 'uninstall', 'tunnelnet', '-n', 'kube-system', '--ignore-not-found');
  await remove(lab, RECORD_PATH);
  await eventually(
    async () => (await lab.kubectl('get', 'pods', '-n', 'kube-system', '-lapp=tunnelnet', '-oname')) === '',
  );
  await lab.kubectl('delete', 'pods', '-n', 'kube-system', '-lk8s-app=kube-dns', '--force');
  await lab.resetNetwork();
  await lab.kubectl('scale', '-n', 'kube-system', 'deployment/coredns', '--replicas=2');
}
