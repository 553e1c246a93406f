import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cnistrap, cnistrapJson } from '../support/cnistrap.ts';
import { folderWith } from '../support/index.ts';
import { helmRelease, object, placed, variable } from '../support/repository.ts';

const BAD = 'routingMode: nonsense';
const POOL = 'installation: {calicoNetwork: {ipPools: [{cidr: 10.60.0.0/16}]}}';
const SNAPSHOT = 'apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Node, metadata: {name: a}}\n';
const run = (args, files, options) => cnistrapJson(['validate', ...args], { cwd: folderWith(files), ...options });
const outcome = ({ exitCode, report }) => [exitCode, ...placed(report)];

test.each([[['r.yaml']], [['-f', 'r.yaml']], [['r.yaml', '--version', '1.20.0']]])(
  'a HelmRelease that is named as in %j is checked in place',
  async (args) => {
    expect(outcome(await run(args, { 'r.yaml': helmRelease(`values: {${BAD}}`) }))).toEqual([
      1,
      'error wrong-value r.yaml:8',
    ]);
  },
);

test('a HelmRelease on stdin is too', async () => {
  expect(outcome(await run(['-'], {}, { input: helmRelease(`values: {${BAD}}`) }))).toEqual([
    1,
    'error wrong-value stdin:8',
  ]);
});

test('lists what it found, counts what it passed over, and says each thing that it did not check once', async () => {
  const cwd = folderWith({
    'a/r.yaml': helmRelease(`values: {k8sServiceHost: ${JSON.stringify(variable('HOST'))}}`),
    'b/r.yaml': helmRelease('values: {}', '1.20.0'),
    'shop/values.yaml': 'replicas: 2',
    'shop/key.yaml': 'a: ENC[AES256_GCM,data:eA==]\nsops: {}',
    'nodes.yaml': SNAPSHOT,
    'old/r.yaml': helmRelease(`values: {${BAD}}`),
  });
  const { exitCode, stdout } = await cnistrap(['validate', '.', '--exclude', 'old'], { cwd });
  expect(exitCode).toBe(0);
  expect(stdout.split('\n').slice(0, 3)).toEqual([
    'flux  cilium  1.19.6  passed in part  a/r.yaml:1',
    'flux  cilium  1.20.0  passed          b/r.yaml:1',
    'Skipped 4 files: 1 about something else, 1 encrypted, 1 snapshot, 1 excluded.',
  ]);
  expect(stdout.match(/not checked \[overlaps-services\]/g)).toHaveLength(1);
  expect(stdout).toContain('(give --var HOST=VALUE); in a/r.yaml');
  expect(stdout).toMatch(/2 installations checked \(1 only in part\), 0 failed\.\n$/);
});

test("an umbrella chart's values are checked under their prefix, with or without the chart", async () => {
  const values = { 'values.yaml': `cilium:\n  enabled: true\n  ${BAD}` };
  for (const files of [
    values,
    { ...values, 'Chart.yaml': 'name: a\ndependencies: [{name: cilium, version: 1.19.6}]' },
  ]) {
    const result = await run(['values.yaml', '--version', '1.20.9'], files);
    expect(outcome(result)).toEqual([1, 'error wrong-value values.yaml:3']);
    expect(result.report.findings.at(-1).path).toBe('cilium.routingMode');
  }
});

test('a variable in a named file comes from --var, and a template is called one', async () => {
  const files = {
    'v.yaml': `routingMode: ${variable('MODE')}`,
    't.yaml': 'a: [\n{{ .b }}',
  };
  expect(outcome(await run(['v.yaml'], files))).toEqual([0]);
  expect(outcome(await run(['v.yaml', '--var', 'MODE=nonsense'], files))).toEqual([1, 'error wrong-value v.yaml:1']);
  expect(await run(['t.yaml'], files)).toMatchObject({ exitCode: 2, stdout: expect.stringContaining('is a template') });
});

test("each folder's cnistrap.yaml applies as it does inside, and a flag wins", async () => {
  const files = {
    'fleet/a/cnistrap.yaml': 'serviceCidr: 10.60.0.0/20',
    'fleet/a/values.yaml': POOL,
    'fleet/b/cnistrap.yaml': 'values: [base.yaml, own.yaml]\nversion: 1.19.6',
    'fleet/b/base.yaml': 'routingMode: native',
    'fleet/b/own.yaml': 'ipv4NativeRoutingCIDR: 10.0.0.0/8',
    'fleet/b/nodes.yaml': SNAPSHOT,
    'fleet/c/cnistrap.yaml': 'podCdr: 1',
    'fleet/c/values.yaml': POOL,
  };
  const result = await run(['fleet/'], files);
  expect(outcome(result)).toEqual([
    2,
    'error overlaps-services fleet/a/values.yaml:1',
    'error settings-file fleet/c/cnistrap.yaml:1',
  ]);
  expect(result.report.checked[1]).toMatchObject({
    file: 'fleet/b/base.yaml',
    form: 'values',
    version: '1.19.6',
    ok: true,
  });
  expect(outcome(await run(['fleet/a', '--service-cidr', '10.96.0.0/12'], files))).toEqual([0]);
});

test('a profile and a version apply to their own plugin alone', async () => {
  const files = { 'a.yaml': helmRelease('values: {}'), 'b.yaml': POOL, 'shop/values.yaml': 'resources: [a]' };
  const { report } = await run(['.', '--profile', 'calico-ipip', '--version', 'v3.31.2'], files);
  expect(report.checked.map(({ profile, version }) => `${profile} ${version}`)).toEqual([
    'cilium 1.19.6',
    'calico-ipip v3.31.2',
  ]);
});

test('a folder of a checkout is checked with the base that it refers to, and without its neighbours', async () => {
  const result = await run(['prod'], {
    '.git/HEAD': '',
    'base/kustomization.yaml': 'resources: [r.yaml]',
    'base/r.yaml': helmRelease(`values: {${BAD}}`),
    'prod/kustomization.yaml': 'resources: [../base]',
    'other/r.yaml': helmRelease('values: {MTU: big}'),
  });
  expect(outcome(result)).toEqual([1, 'error wrong-value base/r.yaml:8']);
});

test('no path and no link leads out of the repository', async () => {
  const outer = folderWith({
    'outside.yaml': BAD,
    'repo/helmfile.yaml': 'releases: [{chart: a/cilium, values: [../outside.yaml, link.yaml, up/outside.yaml]}]',
    'repo/own/cnistrap.yaml': 'values: ../../outside.yaml',
    'repo/own/v.yaml': POOL,
  });
  symlinkSync(join(outer, 'outside.yaml'), join(outer, 'repo/link.yaml'));
  symlinkSync(outer, join(outer, 'repo/up'));
  const { report, stdout } = await cnistrapJson(['validate', '.'], { cwd: join(outer, 'repo') });
  expect(report.notChecked.filter(({ rule }) => rule === 'unread-values')).toHaveLength(3);
  expect(report.findings).toMatchObject([{ rule: 'settings-file', file: 'own/cnistrap.yaml' }]);
  expect(stdout).not.toContain('nonsense');
});

test("a repository's profile extends nothing outside it", async () => {
  const outer = folderWith({
    'outside.yaml': 'formatVersion: 1\nname: outside\nextends: calico',
    'repo/own/cnistrap.yaml': 'profile: ./a.profile.yaml',
    'repo/own/a.profile.yaml': 'formatVersion: 1\nname: a\nextends: ../../outside.yaml',
    'repo/own/v.yaml': POOL,
  });
  const { report } = await cnistrapJson(['validate', '.'], { cwd: join(outer, 'repo') });
  expect(report.findings).toMatchObject([{ rule: 'settings-file', file: 'own/a.profile.yaml' }]);
});

test('a template that cannot be read is listed, and never passes', async () => {
  const template = { 't/r.yaml': helmRelease('values: [\n{{ .a }}') };
  for (const path of ['t', 't/r.yaml'])
    expect(await run([path], template)).toMatchObject({
      exitCode: 2,
      stdout: expect.stringContaining('is a template'),
    });
  const { report } = await run(['.'], { ...template, 'v.yaml': POOL });
  expect(report.checked).toHaveLength(1);
  expect(report.notChecked.at(-1)).toMatchObject({ rule: 'unread-values', files: ['t/r.yaml'] });
});

test('a folder with no installation is an error', async () => {
  const { exitCode, report } = await run(['.'], {
    'a.yaml': object('v1', 'Namespace', 'cilium', ''),
    'b.yaml': 'resources: {}',
  });
  expect([exitCode, report.findings[0].rule]).toEqual([2, 'no-values-files']);
});

test.each([
  [['v.yaml', '--version', 'v3.1.0'], 'v.yaml'],
  [['v.yaml', '--set', 'instalation=1'], 'v.yaml'],
  [['--profile', 'calico', '--version', 'v3.1.0'], 'command-line'],
])('every SARIF result of %j has a file', async (args, uri) => {
  const { stdout } = await cnistrap(['validate', ...args, '-o', 'sarif'], { cwd: folderWith({ 'v.yaml': POOL }) });
  const { results } = JSON.parse(stdout).runs[0];
  expect(results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri)).toEqual([uri]);
});

test("markdown has the installations and the findings, and keeps people's text as text", async () => {
  const cwd = folderWith({ 'a|<b>.yaml': helmRelease('values: {routingMode: "@all <img>"}') });
  const { exitCode, stdout } = await cnistrap(['validate', '.', '-o', 'markdown'], { cwd });
  expect(exitCode).toBe(1);
  expect(stdout).toContain('| flux | cilium | 1.19.6 | failed | a&#124;&#60;b&#62;.yaml:1 |');
  expect(stdout).toContain('- **error** `wrong-value`');
  expect(stdout).not.toMatch(/<img|@all/);
});

test('the library checks a folder, and refuses facts that it cannot read', async () => {
  const { postRender, validateFolder, validateValues } = await import('../../dist/index.js');
  const folder = folderWith({ 'r.yaml': helmRelease(`values:\n  routingMode: ${variable('MODE')}`) });
  const result = await validateFolder(folder, { variables: { MODE: 'nonsense' } });
  expect(placed(result)).toEqual([`error wrong-value ${join(folder, 'r.yaml')}:9`]);

  const options = { facts: { serviceCidrs: ['10.96.0.0/12,fd00::/108'] } };
  expect(await validateValues(POOL, options)).toMatchObject({ ok: false, findings: [{ rule: 'usage' }] });
  await expect(validateFolder(folder, options)).rejects.toThrow(/not a CIDR/);
  await expect(postRender('', options)).rejects.toThrow(/not a CIDR/);
});

test('the library takes waivers and previews', async () => {
  const { postRender, validateFolder, validateValues } = await import('../../dist/index.js');
  const values = `# cnistrap: profile=calico\ninstallation: {calicoNetwork: {ipPools: [{cidr: 10.96.0.0/16}]}}\n`;
  const manifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: tigera-operator}
spec: {template: {spec: {containers: [{name: tigera-operator, image: quay.io/tigera/operator}]}}}
---
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {calicoNetwork: {ipPools: [{cidr: 10.96.0.0/16}]}}
`;
  const facts = { serviceCidrs: ['10.96.0.0/12'] };
  const waiver = { rule: 'overlaps-services', reason: 'routed apart' };
  for (const check of [
    (options) => validateValues(values, options),
    (options) => validateFolder(folderWith({ 'values.yaml': values }), options),
    (options) => postRender(manifest, options),
  ]) {
    expect(await check({ facts })).toMatchObject({ ok: false });
    expect(await check({ facts, waivers: [{ ...waiver, path: 'another.key' }] })).toMatchObject({ ok: false });
    expect(await check({ facts, waivers: [waiver] })).toMatchObject({
      ok: true,
      findings: expect.arrayContaining([expect.objectContaining({ rule: waiver.rule, waived: waiver.reason })]),
    });
    expect(await check({ version: 'v3.99.0' })).toMatchObject({ ok: false });
    expect(await check({ version: 'v3.99.0', allowPreview: true })).toMatchObject({ ok: true });
  }
  await expect(postRender(manifest, { waivers: [{ rule: waiver.rule }] })).rejects.toThrow(/a rule and a reason/);
});
