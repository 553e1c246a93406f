import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { calicoChart, calicoChartVersion } from '../support/calico-chart.ts';
import { writeChartFolder } from '../support/charts.ts';
import { cnistrapJson } from '../support/cnistrap.ts';
import { clientEnvironment, suiteFolder, tempFolder } from '../support/index.ts';

const env = clientEnvironment(suiteFolder(), 4, '/dev/null');

function umbrella(values = '') {
  const dependencies = `dependencies: [{name: calico, version: ${calicoChartVersion}, alias: net, condition: net.enabled}]`;
  const chart = writeChartFolder(tempFolder(), 'platform', {
    'Chart.yaml': `apiVersion: v2\nname: platform\nversion: 1.0.0\n${dependencies}\n`,
    'values.yaml': values,
  });
  cpSync(calicoChart, join(chart, 'charts/calico'), { recursive: true });
  return chart;
}

async function exported(chart, ...args) {
  const facts = ['--pod-cidr', '10.244.0.0/16', '--service-cidr', '10.96.0.0/12'];
  const { report } = await cnistrapJson(['export', 'manifests', '--chart', chart, ...facts, ...args], { env });
  const alarms = report.findings.filter(({ severity, rule }) => severity !== 'info' && !rule.startsWith('export-'));
  return { alarms, objects: report.objects, spec: report.objects.find(({ kind }) => kind === 'Installation')?.spec };
}

test("B3: detected values and a profile's defaults go under the alias", async () => {
  const { alarms, spec } = await exported(umbrella(), '--profile', 'calico-vxlan');
  expect(alarms).toEqual([]);
  expect(spec.calicoNetwork).toMatchObject({
    bgp: 'Disabled',
    ipPools: [{ cidr: '10.244.0.0/16', encapsulation: 'VXLAN' }],
  });
  expect((await exported(umbrella())).spec.calicoNetwork.ipPools).toMatchObject([{ cidr: '10.244.0.0/16' }]);
});

test("what the parent's values.yaml sets wins over both", async () => {
  const own =
    'net: {installation: {calicoNetwork: {bgp: Enabled, ipPools: [{cidr: 10.244.0.0/17, encapsulation: VXLAN}]}}}';
  const { spec } = await exported(umbrella(own), '--profile', 'calico-vxlan');
  expect(spec.calicoNetwork).toMatchObject({ bgp: 'Enabled', ipPools: [{ cidr: '10.244.0.0/17' }] });
});

test('rules and hints name the paths of the umbrella chart', async () => {
  const set =
    'installation.registry=a/,net.installation.calicoNetwork.mtuu=1,net.installation.calicoNetwork.ipPools[0].cidr=10.96.0.0/16';
  const { alarms } = await exported(umbrella(), '--set', set);
  const byRule = Object.fromEntries(alarms.map(({ rule, ...rest }) => [rule, rest]));
  expect(byRule).toMatchObject({
    'unknown-key': { path: 'net.installation.calicoNetwork.mtuu' },
    'overlaps-services': { path: 'net.installation.calicoNetwork.ipPools[0].cidr' },
    'misplaced-key': { path: 'installation', hint: expect.stringContaining('Move it to net.installation.') },
  });
});

test('--registry reaches the subchart', async () => {
  const { alarms, spec, objects } = await exported(umbrella(), '--registry', 'registry.example');
  expect([alarms, spec.registry]).toEqual([[], 'registry.example/']);
  expect(JSON.stringify(objects)).not.toContain('quay.io');
});
