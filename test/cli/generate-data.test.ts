import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { generatedData, generatedFacts } from '../../src/profiles/known-charts.ts';
import { ciliumChartLike, repositoryWith, writeChartFolder } from '../support/charts.ts';
import { tempFolder } from '../support/index.ts';

const generate = (...args) => execa('npx', ['tsx', 'scripts/generate-data.ts', ...args], { reject: false });
const textsIn = (out, plugin) =>
  ['releases', 'schemas'].map((name) => readFileSync(join(out, plugin, 'data', `${name}.json`), 'utf8'));
const factsIn = (out, plugin, version) =>
  generatedFacts(generatedData(...textsIn(out, plugin).map((text) => JSON.parse(text))), version);

test('a patch that was deleted from the data is restored from a repository, byte for byte', async () => {
  const [charts, out] = [tempFolder(), tempFolder()];
  const schema = { properties: { mode: { description: 'Prose of the chart.', enum: ['a', 'b'] } } };
  const later = { 'templates/new.yaml': '# {{ .Values.added.key }}', 'values.schema.json': schema };
  const url = await repositoryWith(
    ciliumChartLike(charts, '1.20.0'),
    ciliumChartLike(charts, '1.20.1', later),
    ciliumChartLike(charts, '1.21.0-pre.0'),
    ciliumChartLike(charts, '1.10.0'),
  );
  expect((await generate(url, '--out', out)).stdout).toBe(
    'cilium: added 1.20.0\ncilium: added 1.20.1\nCharts read: 2.',
  );
  const written = textsIn(out, 'cilium');
  expect(written.join()).not.toContain('Prose');
  expect(factsIn(out, 'cilium', '1.20.1')).toMatchObject({
    images: { image: { repository: 'quay.io/cilium/cilium', tag: 'v1.20.1' } },
    schema: {
      additionalProperties: false,
      properties: { mode: { enum: ['a', 'b'] }, added: { properties: { key: {} } } },
    },
  });
  expect(factsIn(out, 'cilium', '1.20.0').schema.properties).not.toHaveProperty('added');

  const { '1.20.1': _, ...rest } = JSON.parse(written[0]);
  writeFileSync(join(out, 'cilium/data/releases.json'), JSON.stringify(rest));
  await generate(url, '--out', out, '--version', '1.20.0');
  expect(textsIn(out, 'cilium')[1]).not.toContain('added');
  await generate(url, '--out', out, '--version', '1.20.1');
  expect(textsIn(out, 'cilium')).toEqual(written);
});

test("a block that becomes a custom resource gets its CRD's fields, from the chart that holds the CRDs", async () => {
  const [charts, out] = [tempFolder(), tempFolder()];
  const values = { installation: { enabled: true }, tigeraOperator: { image: 'tigera/operator', version: 'v1.46.0' } };
  writeChartFolder(charts, 'tigera-operator', { 'values.yaml': values }, 'v3.34.0');
  expect(await generate(charts, '--out', out)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('crd.projectcalico.org.v1 v3.34.0'),
  });

  const spec = { type: 'object', description: 'Prose.', properties: { mtu: { 'x-kubernetes-int-or-string': true } } };
  const versions = [{ name: 'v1', storage: true, schema: { openAPIV3Schema: { properties: { spec } } } }];
  const crd = { kind: 'CustomResourceDefinition', spec: { names: { kind: 'Installation' }, versions } };
  writeChartFolder(charts, 'crd.projectcalico.org.v1', { 'templates/crd.yaml': crd }, 'v3.34.0');
  await generate(charts, '--out', out);
  const { images, schema } = factsIn(out, 'calico', 'v3.34.0');
  expect(images.tigeraOperator.version).toBe('v1.46.0');
  expect(schema.properties.installation.properties).toEqual({
    mtu: { type: ['integer', 'string'] },
    enabled: { type: 'boolean', default: true },
  });
});
