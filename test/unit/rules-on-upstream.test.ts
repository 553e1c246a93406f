// Our shapes and rules against upstream's own CRDs, default values and rendered charts.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkRendered, joinChecks } from '../../src/checks/rendered.ts';
import { checkAgainstCrds } from '../../src/checks/schemas/chart-schemas.ts';
import { checkValues } from '../../src/checks/values.ts';
import { readObjects } from '../../src/manifests/stream.ts';
import { pluginNamed, pluginOfManifests } from '../../src/plugins/registry.ts';
import { shapeAt } from '../../src/profiles/shapes/build.ts';
import { layerOf } from '../../src/values/layers.ts';
import { brief, check, profileNamed } from '../support/checking.ts';
import { needsShared, sharedFolder } from '../support/index.ts';

const present = needsShared();
const read = (...path) => readFileSync(join(sharedFolder, 'upstream', ...path), 'utf8');
const list = (folder) => (present ? readdirSync(join(sharedFolder, 'upstream', folder)) : []);
const versionIn = (name) => /v?\d+\.\d+\.\d+/.exec(name)[0];
const calico = pluginNamed('calico');

/** Every way in which a shape and a CRD's schema differ. */
function* differences(shape, schema, path) {
  if (shape === undefined || schema === undefined) return yield `${path} is only in ${shape ? 'our shape' : 'the CRD'}`;
  const type = schema['x-kubernetes-int-or-string'] ? 'amount' : schema.type;
  const same = (a = [], b = []) => String(a.toSorted()) === String(b.toSorted());
  if (shape === 'any') return;
  if (typeof shape === 'string') {
    // A quantity may be written as a fraction, which the CRD's type does not say.
    const ours = { text: 'string', scalar: 'amount' }[shape] ?? shape;
    if (ours !== type || (schema.enum && !path.includes('Felix')))
      yield `${path} is ${shape}, not ${schema.enum ?? type}`;
  } else if (shape.oneOf) {
    if (type !== 'string' || (schema.enum && !same(shape.oneOf, schema.enum))) yield `${path} takes ${schema.enum}`;
  } else if ('min' in shape) {
    if (type !== 'integer') yield `${path} is ${type}`;
  } else if (shape.items) {
    if (shape.maxItems !== schema.maxItems && !path.includes('Felix')) yield `${path} holds ${schema.maxItems}`;
    yield* differences(shape.items, schema.items, `${path}[]`);
  } else if (shape.values) {
    if (shape.values !== 'any') yield* differences(shape.values, schema.additionalProperties, `${path}.*`);
  } else {
    if (!same(shape.required, schema.required)) yield `${path} requires ${schema.required}`;
    for (const key of new Set([...Object.keys(shape.fields), ...Object.keys(schema.properties ?? {})])) {
      yield* differences(shape.fields[key], schema.properties?.[key], `${path}.${key}`);
    }
  }
}

function differencesFrom(crd, key, version) {
  const { enabled: _, ...fields } = shapeAt(calico.configuration.shape(version), [key]).fields;
  return [...differences({ fields }, crd.spec.versions[0].schema.openAPIV3Schema.properties.spec, key)];
}

describe.runIf(present)('upstream', () => {
  test.each(list('crds'))('%s and our shape have the same keys, types and choices', (name) => {
    expect(differencesFrom(readObjects(read('crds', name))[0], 'installation', versionIn(name))).toEqual([]);
  });

  test("so have the CRDs of the chart's other resources", () => {
    const crds = readObjects(read('streams', 'crd.projectcalico.org.v1-v3.32.1.helm3.yaml'));
    const kinds = {
      apiServer: 'APIServer',
      goldmane: 'Goldmane',
      whisker: 'Whisker',
      defaultFelixConfiguration: 'FelixConfiguration',
    };
    for (const [key, kind] of Object.entries(kinds)) {
      expect(
        differencesFrom(
          crds.find(({ spec }) => spec.names?.kind === kind),
          key,
          'v3.32.1',
        ),
      ).toEqual([]);
    }
  });

  test.each(list('values'))("%s passes as a user's values", async (name) => {
    const result = await check(read('values', name), { version: versionIn(name) });
    expect(brief(result)).toEqual([]);
    expect(result.checked[0].profile).toBe(name.startsWith('tigera') ? 'calico' : name.split('-')[0]);
  });

  test.each(list('streams').filter((name) => !name.startsWith('crd')))('%s passes as rendered', (name) => {
    const objects = readObjects(read('streams', name));
    const plugin = pluginOfManifests(objects);
    const request = { plugin, profile: profileNamed(plugin.name), objects, facts: {}, rules: {} };
    expect(brief(checkRendered(request))).toEqual([]);
    if (plugin.name === 'generic') return;
    expect(plugin.configuration.recover(objects).version.replace('v', '')).toBe(versionIn(name).replace('v', ''));
    expect(brief(checkRendered({ ...request, version: versionIn(name) }))).toEqual([]);
  });

  test("a resource is held against the chart's own CRD", () => {
    const crds = readObjects(read('crds', 'installations-v3.32.1.yaml'));
    const findingsOf = (spec) => {
      const objects = [
        { apiVersion: 'operator.tigera.io/v1', kind: 'Installation', metadata: { name: 'default' }, spec },
      ];
      return checkAgainstCrds({ plugin: calico, objects, crds }).findings.map(({ path, hint }) => `${path}: ${hint}`);
    };
    expect(
      findingsOf({
        registry: null,
        nodeUpdateStrategy: { rollingUpdate: { maxUnavailable: '5%' } },
        controlPlaneNodeSelector: { a: 'b' },
      }),
    ).toEqual([]);
    expect(findingsOf({ calicoNetwork: { bgp: 'off', ipPools: [{ cidr: 'a' }, { blocksize: 1 }] } })).toEqual([
      'installation.calicoNetwork.bgp: Use one of those.',
      'installation.calicoNetwork.ipPools[1].cidr: Set it.',
      'installation.calicoNetwork.ipPools[1].blocksize: Did you mean blockSize?',
    ]);
  });
});

describe('rendered objects', () => {
  const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
  const common = (name) => ({ plugin: pluginNamed(name), profile: profileNamed(name), facts: {}, rules: {} });
  const spec = { calicoNetwork: { ipPools: [{ cidr: '10.60.3.0/16' }] } };
  const objects = [object('operator.tigera.io/v1', 'Installation', 'default', { spec })];

  test('a number that lost its quotes or gained an exponent is found', () => {
    const data = { port: 6443, max: '2e+06', ratio: '2.5e-05', empty: null };
    const rendered = [object('v1', 'ConfigMap', 'settings', { data })];
    expect(brief(checkRendered({ ...common('cilium'), objects: rendered }))).toEqual([
      'error rendered-not-text',
      'error rendered-exponent',
    ]);
    expect(brief(checkRendered({ ...common('generic'), objects: rendered }))).toEqual([
      'error rendered-not-text',
      'warning rendered-exponent',
    ]);
  });

  test("a near miss of a key in an unknown chart's defaults is a doubt", () => {
    const layers = [layerOf('--set', { apiServer: { hots: 'a' }, unlisted: 1 })];
    const verdict = checkValues({
      ...common('generic'),
      layers,
      chartDefaults: { apiServer: { host: '' } },
      customChart: true,
    });
    expect(brief(verdict)).toEqual(['warning unknown-key apiServer.hots']);
  });

  test("a custom chart's values are doubted, and what they render to is refused, once", () => {
    const layers = [layerOf('--set', { installation: spec, own: 1, typo: 1 })];
    const ofValues = checkValues({
      ...common('calico'),
      layers,
      chartDefaults: { own: 0, installation: { enabled: true } },
      customChart: true,
    });
    const path = 'installation.calicoNetwork.ipPools[0].cidr';
    expect(brief(ofValues)).toEqual(['warning unknown-key typo', `warning host-bits ${path}`]);
    const joined = joinChecks(ofValues, checkRendered({ ...common('calico'), objects }));
    expect(joined.findings.slice(1)).toMatchObject([
      { severity: 'error', path, origin: '--set', object: 'Installation/default' },
    ]);
  });
});
