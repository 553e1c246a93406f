// Networks that look ready and do not work: real Calico, on a cluster that the real kubeadm has made.

import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type Lab, startLab } from '../lab/index.ts';
import { eventually, folderWith, needsFullRun, needsImages, upstreamChart } from '../support/index.ts';
import { onLab } from '../support/on-lab.ts';
import { CALICO_IMAGES } from '../support/real-calico.ts';
import { alarms, expectNoProbes, sh, wordsOf } from './diagnosis/tunnelnet.ts';

const chart = upstreamChart('tigera-operator-v3.32.1');
const EXTRAS = `apiVersion: projectcalico.org/v3
kind: BGPPeer
metadata: {name: router}
spec: {peerIP: 198.18.0.1, asNumber: 64513}
---
apiVersion: projectcalico.org/v3
kind: NetworkPolicy
metadata: {name: web, namespace: default}
spec: {selector: app == "web", ingress: [{action: Allow}]}
`;
const NETWORK = 'installation.calicoNetwork';

describe.runIf(chart && needsImages(...CALICO_IMAGES) && needsFullRun())(
  'real Calico under kubeadm',
  { timeout: 15 * 60_000 },
  () => {
    let lab: Lab;
    const run = (...args) => onLab(lab)(args);
    const base = [
      '--chart',
      chart,
      '--set',
      `goldmane.enabled=false,whisker.enabled=false,${NETWORK}.bgp=Disabled,${NETWORK}.clusterRoutingMode=Felix`,
    ];
    const pool = (more) => [
      '--set-json',
      `${NETWORK}.ipPools=${JSON.stringify([{ cidr: '10.244.0.0/16', encapsulation: 'VXLAN', ...more }])}`,
    ];

    beforeAll(async () => {
      lab = await startLab({ kubeadm: true, images: CALICO_IMAGES });
    });
    afterAll(() => lab?.stop());

    test('G2: IPIP that cannot work is not called ready, and the move to VXLAN ends with pods that talk', async () => {
      const ipip = [...base, ...pool({ encapsulation: 'IPIP' })];
      await sh(lab, 'n2', 'iptables -t raw -I PREROUTING -p 4 -j DROP');
      const first = await run('install', ...ipip, '--timeout=3m');
      expect(first.report).toMatchObject({ ok: false, verified: false });
      const second = await run('upgrade', ...base, ...pool(), '--verify');
      expect(second).toMatchObject({ why: '', exitCode: 0, report: { verified: true } });
      expect((await lab.get('ippools.crd.projectcalico.org')).items[0].spec).toMatchObject({
        ipipMode: 'Never',
        vxlanMode: 'Always',
      });
      await expectNoProbes(lab);
    });

    test('B2: it accepts a BGPPeer and a network policy through --apply, and refuses a wrong one', async () => {
      const apply = (text) => ['install', '--apply', join(folderWith({ 'extra.yaml': text }), 'extra.yaml')];
      expect(await run(...apply(EXTRAS))).toMatchObject({ why: '', exitCode: 0, report: { changed: true } });
      expect((await lab.get('bgppeers.projectcalico.org', 'router')).spec.asNumber).toBe(64513);
      expect((await lab.get('networkpolicies.projectcalico.org', 'web')).spec.selector).toBe('app == "web"');
      expect(await run(...apply(EXTRAS))).toMatchObject({ why: '', exitCode: 0, report: { changed: false } });
      // It is refused only at the write, by when the change has begun. The corrected command ends it.
      const wrong = await run(...apply(EXTRAS.replace('198.18.0.1', 'nowhere')));
      expect(wrong.rules).toEqual(['extra-object', 'change-unfinished']);
      expect(await run(...apply(EXTRAS))).toMatchObject({ why: '', exitCode: 0 });
      expect((await run('status')).rules).not.toContain('change-unfinished');
    });

    test('a healthy cluster raises no alarm', async () => {
      await eventually(async () => expect(alarms(await run('doctor'))).toEqual([]), {
        timeout: 300_000,
        interval: 3000,
      });
      for (let round = 0; round < 5; round++) expect(alarms(await run('doctor', '--probe'))).toEqual([]);
      expect(alarms(await run('preflight'))).toEqual([]);
    });

    test('G1: with UDP 4789 dropped, verify and doctor name the port', async () => {
      await sh(lab, 'n2', 'iptables -t raw -I PREROUTING -p udp --dport 4789 -j DROP');
      onTestFinished(() => sh(lab, 'n2', 'iptables -t raw -D PREROUTING -p udp --dport 4789 -j DROP'));
      expect(JSON.stringify((await run('status')).report.notChecked)).toContain('no traffic was tested');
      for (const command of [['verify'], ['doctor', '--probe']]) {
        const { report, exitCode } = await run(...command);
        expect([wordsOf(report.findings[0]), exitCode]).toEqual([expect.stringContaining('UDP 4789'), 1]);
      }
    });

    test.each([
      { assignmentMode: 'Manual' },
      { nodeSelector: 'zone == "none"' },
      { nodeSelector: 'kubernetes.io/hostname == "n1"' },
    ])('G3: the only pool may not get %o', async (change) => {
      expect(await run('upgrade', ...base, ...pool(change))).toMatchObject({
        exitCode: 1,
        rules: ['no-usable-pool'],
        report: { changed: false },
      });
    });

    test('G6: pods that keep the old MTU are listed', async () => {
      await eventually(async () => expect(alarms(await run('doctor'))).toEqual([]), {
        timeout: 300_000,
        interval: 3000,
      });
      await lab.startPod('old', 'n2');
      const { report } = await run('upgrade', '--reuse-values', '--set', `${NETWORK}.mtu=1300`, '--timeout=10m');
      expect(wordsOf(report.findings.find(({ rule }) => rule === 'pods-keep-setting'))).toContain('default/old');
    });

    test('G3: status and doctor see a pool that was closed behind their back', async () => {
      const patch = JSON.stringify([
        { op: 'add', path: '/spec/calicoNetwork/ipPools/0/assignmentMode', value: 'Manual' },
      ]);
      await lab.kubectl('patch', 'installation', 'default', '--type=json', `--patch=${patch}`);
      for (const command of ['status', 'doctor'])
        await eventually(async () => expect((await run(command)).rules).toContain('no-usable-pool'));
    });
  },
);
