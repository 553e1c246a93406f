// Versions and overrides where a chart is at hand.
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  AGENT_TEMPLATE,
  ciliumChartLike,
  operatorChartLike,
  repositoryWith,
  writeChartFolder,
} from '../support/charts.ts';
import { brief } from '../support/checking.ts';
import { cnistrapJson } from '../support/cnistrap.ts';
import { clientEnvironment, folderWith, suiteFolder, tempFolder, writeFiles } from '../support/index.ts';
import { releasedFile } from '../support/released.ts';

const home = suiteFolder();
const run = (args, { env, helm = 4, ...options } = {}) =>
  cnistrapJson(args, { ...options, env: { ...clientEnvironment(home, helm, '/dev/null'), ...env } });
const plan = (...args) => run(['plan', '--cluster', releasedFile('snapshot.yaml'), ...args]);
const WITHOUT_HELM = { env: { PATH: dirname(process.execPath) } };

test.each([
  [
    'v3.32.2',
    'v1.42.6',
    [
      'node',
      'cni',
      'typha',
      'kube-controllers',
      'apiserver',
      'goldmane',
      'whisker',
      'whisker-backend',
      'pod2daemon-flexvol',
    ],
  ],
  ['v3.33.0', 'v1.44.0', ['node', 'calico', 'third-party-cni-plugins', 'whisker']],
  ['v3.33.5', 'v1.44.9', ['node', 'calico', 'third-party-cni-plugins', 'whisker']],
  ['v3.40.0', 'v1.58.0', []],
])("V3: plan lists the operator's images for %s, or says that they are not known", async (version, operator, names) => {
  const { report } = await plan('--chart', operatorChartLike(tempFolder(), version, operator), '--allow-preview');
  const images = report.audit.images.filter(({ byOperator }) => byOperator).map(({ image }) => image);
  expect(images.sort()).toEqual(names.map((name) => `quay.io/calico/${name}:${version}`).sort());
  expect(report.notChecked.some(({ rule }) => rule === 'operator-images')).toBe(names.length === 0);
});

test('V7: a finding about the cluster can be waived, and a waiver of no rule gets a warning', async () => {
  const nowhere = ['--set', 'nodeSelector.pool=none'];
  expect((await plan(...nowhere)).report.findings[0].hint).toContain('--waive pod-unschedulable=REASON');
  const { exitCode, report } = await plan(...nowhere, '--waive', 'pod-unschedulable=x', '--waive', 'no-such-rule=x');
  expect(exitCode).toBe(0);
  expect(report.findings).toMatchObject([{ rule: 'pod-unschedulable', waived: 'x' }, { rule: 'waiver-unknown' }]);
});

test.each([3, 4])(
  'V9, V10: a repository gives the newest version that is supported or asked for, under Helm %i',
  async (helm) => {
    const folder = tempFolder();
    const url = await repositoryWith(
      ...['1.18.3', '1.19.4', '1.20.7', '1.30.0'].map((each) => ciliumChartLike(folder, each)),
    );
    const versionOf = async (...args) => {
      const { report } = await run(['plan', '--cluster', releasedFile('snapshot.yaml'), '--repo', url, ...args], {
        helm,
      });
      return [report.ok, report.chart?.version];
    };
    const upstream = ['--chart', 'upstream', '--profile', 'cilium'];
    expect(await versionOf('--chart', 'cilium')).toEqual([true, '1.20.7']);
    expect(await versionOf(...upstream)).toEqual([true, '1.20.7']);
    expect(await versionOf(...upstream, '--version', '>=1.18 <1.20')).toEqual([true, '1.19.4']);
    expect(await versionOf(...upstream, '--version', '1.19')).toEqual([true, '1.19.4']);
    expect(await versionOf(...upstream, '--version', '>=1.19')).toEqual([false, '1.30.0']);
    expect(await versionOf(...upstream, '--version', '1.30.0', '--allow-preview')).toEqual([true, '1.30.0']);
  },
);

test.each([
  ['CNISTRAP_VERSION', { env: { CNISTRAP_VERSION: '0.1.0' } }, {}],
  ['version in cnistrap.yaml', {}, { 'cnistrap.yaml': 'version: 0.1.0' }],
  ['a comment in values.yaml', {}, { 'values.yaml': '# cnistrap: version=0.1.0' }],
  ['CNISTRAP_UNDERLAY_MTU', { env: { CNISTRAP_UNDERLAY_MTU: 'big' } }, {}],
])('V11: a refusal names %s, from which the setting came', async (source, options, files) => {
  const { report } = await run(['validate', 'values.yaml'], {
    ...options,
    cwd: folderWith({ 'values.yaml': '', ...files }),
  });
  expect(report.findings[0].message).toContain(source);
});

describe.each([
  ['with Helm', {}],
  ['without Helm', WITHOUT_HELM],
])('validate --chart, %s', (_, options) => {
  const validate = async (chart, input, ...args) =>
    (await run(['validate', '-', '--chart', chart, ...args], { ...options, input })).report;
  const errors = (report) => brief(report).filter((each) => !each.startsWith('info'));

  test("V4: the chart's own keys outrank the generated data, in both directions", async () => {
    const chart = ciliumChartLike(tempFolder(), '1.20.0', { 'templates/new.yaml': '# {{ .Values.brandNew }}' });
    expect(errors(await validate(chart, 'brandNew: 1'))).toEqual([]);
    expect((await validate(chart, '\nbrandNwe: 1')).findings).toMatchObject([
      { rule: 'unknown-key', severity: 'error', line: 2 },
    ]);
  });

  test("V4: the chart's own CRD decides on a value", async () => {
    const chart = operatorChartLike(tempFolder(), 'v3.31.99', 'v1.40.99');
    const network = {
      type: 'object',
      properties: { linuxDataplane: { enum: ['Quantum'] } },
      'x-kubernetes-preserve-unknown-fields': true,
    };
    const spec = {
      type: 'object',
      properties: { calicoNetwork: network },
      'x-kubernetes-preserve-unknown-fields': true,
    };
    const versions = [{ name: 'v1', storage: true, schema: { openAPIV3Schema: { properties: { spec } } } }];
    const names = { group: 'operator.tigera.io', names: { kind: 'Installation' } };
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'i' },
      spec: { ...names, versions },
    };
    writeFiles(chart, { 'crds/installations.use-skip-crds-if-present.yaml': crd });
    const dataplane = (name) => validate(chart, `installation: {calicoNetwork: {linuxDataplane: ${name}}}`);
    expect(errors(await dataplane('Quantum'))).toEqual([]);
    expect(await dataplane('Iptables')).toMatchObject({
      ok: false,
      findings: expect.arrayContaining([expect.objectContaining({ severity: 'error', line: 1 })]),
    });
  });

  test("any chart's own schema is applied, with the line", async () => {
    const schema = {
      properties: { a: { $ref: '#/definitions/name' }, b: { anyOf: [{ type: 'integer' }, { const: 'auto' }] } },
      definitions: { name: { pattern: '^[a-z]+$' } },
    };
    const chart = writeChartFolder(tempFolder(), 'own', {
      'templates/agent.yaml': AGENT_TEMPLATE,
      'values.schema.json': schema,
    });
    expect((await validate(chart, 'a: fine\nb: auto')).ok).toBe(true);
    expect((await validate(chart, 'a: NOT\nb: x')).findings).toMatchObject([
      { rule: 'chart-schema', line: 1 },
      { rule: 'chart-schema', line: 2 },
    ]);
  });

  test('a template that fails is found, or said not to have been rendered', async () => {
    const report = await validate(writeChartFolder(tempFolder(), 'own', { 'templates/a.yaml': '{{ fail "no" }}' }), '');
    expect((options === WITHOUT_HELM ? report.notChecked : report.findings).map(({ rule }) => rule)).toContain(
      'render-failed',
    );
  });
});

test('a chart in cnistrap.yaml does not make validate reach for a repository', async () => {
  const cwd = folderWith({ 'values.yaml': '', 'cnistrap.yaml': 'chart: upstream\nrepo: http://127.0.0.1:1' });
  const { report } = await run(['validate', 'values.yaml'], { cwd });
  expect(report).toMatchObject({
    ok: true,
    notChecked: expect.arrayContaining([expect.objectContaining({ flag: '--chart' })]),
  });
});
