// Each key of each supported chart is misspelt, given another type, and put at another level, in turn.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkSchema } from '../../src/checks/schemas/check.ts';
import { explainUnknownKey } from '../../src/checks/schemas/unknown-keys.ts';
import { distinctBy } from '../../src/common/collections.ts';
import { formatPath, startsWith, stepsOf } from '../../src/common/paths.ts';
import { minorOf } from '../../src/common/versions.ts';
import { plugins } from '../../src/plugins/registry.ts';
import { knownChart } from '../../src/profiles/known-charts.ts';
import { knownVersions } from '../../src/profiles/versions.ts';
import { keysOf, schemaAt } from '../../src/values/schema.ts';
import { check } from '../support/checking.ts';

/** Named here, not taken from the schema, so that any other mapping that is left open counts as a miss. */
const PASSED_THROUGH = /^global\.|\.healthz\.\w+Probe\.|\.seLinuxOptions\.|^hubble\.ui\.securityContext\./;
const SAMPLES = { boolean: true, integer: 7, number: 0.5, string: 'text', array: [], object: {} };
const DRAWS = fc.sample(fc.nat(), { seed: 15, numRuns: 1009, unbiased: true });

function* keysIn({ items, properties = {} }, path = []) {
  if (items) yield* keysIn(items, [...path, 0]);
  for (const [key, schema] of Object.entries(properties)) {
    yield { path: [...path, key], schema };
    yield* keysIn(schema, [...path, key]);
  }
}

const nested = (path, value) => path.reduceRight((inner, step) => (step === 0 ? [inner] : { [step]: inner }), value);
const typesOf = ({ type }) => [type ?? []].flat();

function sampleOf(schema) {
  const [child] = keysOf(schema);
  if (child) return { [child]: sampleOf(schema.properties[child]) };
  return schema.enum?.at(-1) ?? schema.default ?? SAMPLES[typesOf(schema)[0] ?? 'string'];
}

const MUTATIONS = {
  misspelt({ path, schema }, draw) {
    const key = path.at(-1);
    const at = draw(key.length);
    const [head, letter, tail] = [key.slice(0, at), key[at], key.slice(at + 1)];
    const otherCase = letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();
    const slips = [
      head + tail,
      head + letter + letter + tail,
      head + tail.slice(0, 1) + letter + tail.slice(1),
      head + otherCase + tail,
    ];
    const others = slips.filter((slip) => slip && slip !== key);
    return [path.with(-1, others[draw(others.length)]), sampleOf(schema)];
  },
  retyped({ path, schema }, draw) {
    const own = typesOf(schema).flatMap((type) => (type === 'number' ? [type, 'integer'] : type));
    const others = Object.keys(SAMPLES).filter((type) => !own.includes(type));
    return [path, SAMPLES[others[draw(others.length)]]];
  },
  misplaced({ path, schema }, draw, root) {
    const [parent, key] = [path.slice(0, -1), path.at(-1)];
    const below = keysOf(schemaAt(root, parent)).filter(
      (each) => each !== key && schemaAt(root, [...parent, each]).properties,
    );
    const above = parent.length > 0 ? [parent.slice(0, parent.at(-1) === 0 ? -2 : -1)] : [];
    // Where the other level has a key of that name too, nothing is wrong.
    const [up, down] = [above, below.map((each) => [...parent, each])].map((places) =>
      places.filter((place) => !keysOf(schemaAt(root, place)).includes(key)),
    );
    const places = up.length > 0 && (down.length === 0 || draw(2)) ? up : down;
    return places.length > 0 ? [[...places[draw(places.length)], key], sampleOf(schema)] : undefined;
  },
};

const charts = plugins
  .filter(({ name }) => name !== 'generic')
  .flatMap(({ name, configuration }) =>
    distinctBy(knownVersions(configuration), minorOf).map((version) => ({ name, configuration, version })),
  );

describe.each(charts)('$name $version', ({ name, configuration, version }) => {
  const root = knownChart(configuration, version).schema;

  test.each(Object.keys(MUTATIONS))('catches 98% of the keys when %s', async (kind) => {
    let drawn = 0;
    const draw = (below) => DRAWS[drawn++ % DRAWS.length] % below;
    const mutants = [...keysIn(root)].flatMap((key) => {
      const [path, value] = MUTATIONS[kind](key, draw, root) ?? [];
      return path && !PASSED_THROUGH.test(formatPath(path)) ? [{ meant: key.path, path, value }] : [];
    });
    const isValidated = async ({ path, value }) => {
      const { findings } = await check(JSON.stringify(nested(path, value)), { profile: name, version });
      return findings.some((each) => each.severity === 'error' && startsWith(stepsOf(each.path), path));
    };
    const missed = [];
    for (const [index, mutant] of mutants.entries()) {
      const { issues, unknownKeys } = checkSchema(nested(mutant.path, mutant.value), root);
      const isCaught = [...unknownKeys, ...issues.map(({ path }) => path)].some((path) =>
        startsWith(path, mutant.path),
      );
      // The whole of `validate` is slower, and gets a sample and whatever the schema lets through.
      if ((!isCaught || index % 200 === 0) && !(await isValidated(mutant))) missed.push(formatPath(mutant.path));
    }
    const sample =
      kind === 'retyped' ? [] : mutants.filter((_, index) => index % Math.ceil(mutants.length / 200) === 0);
    const hints = sample.map(({ meant, path, value }) => [
      formatPath(meant),
      explainUnknownKey({ configuration, version, root, path, value }).wanted,
    ]);
    const named = hints.filter(([, wanted]) => wanted);
    const astray = named.filter(([meant, wanted]) => meant !== wanted);
    expect(mutants.length).toBeGreaterThan(10);
    expect(missed.length / mutants.length, missed.join(' ')).toBeLessThanOrEqual(0.02);
    expect(astray.length, astray.join(' ')).toBeLessThanOrEqual(Math.ceil(named.length * 0.05));
  });
});
