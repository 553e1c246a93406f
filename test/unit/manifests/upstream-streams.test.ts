import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { splitStream } from '../../../src/manifests/stream.ts';
import { patchStream, readStream } from '../../../src/patch/stream.ts';
import { plugins } from '../../../src/plugins/registry.ts';
import { needsShared, sharedFolder } from '../../support/conditions.ts';
import { canBootstrap, objectsIn, podSpec } from '../../support/manifests.ts';

const folder = `${sharedFolder}/upstream`;
const present = needsShared();
const streams = present ? readdirSync(`${folder}/streams`).filter((name) => !name.startsWith('crd.')) : [];

function judgements(chart) {
  const [header, ...rows] = readFileSync(`${folder}/workloads.tsv`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split('\t'));
  return rows
    .map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])))
    .filter((row) => row.chart === chart);
}

describe.runIf(present)('with hostNetwork and tolerations stripped', () => {
  test.each(streams)('%s has its critical workloads repaired and no other changed', (name) => {
    const pieces = splitStream(readFileSync(`${folder}/streams/${name}`, 'utf8'));
    const objects = pieces
      .filter(({ text }) => !text.includes('kind: CustomResourceDefinition'))
      .flatMap(({ text }) => objectsIn(text));
    for (const spec of objects.flatMap((object) => podSpec(object) ?? [])) {
      delete spec.hostNetwork;
      delete spec.tolerations;
    }
    const stripped = objects.map((object) => stringify(object, { version: '1.1' })).join('---\n');
    const after = objectsIn(patchStream(readStream(stripped), plugins).texts.join(''));

    const rows = judgements(name.replace(/\.helm\d\.yaml$/, ''));
    expect(rows.length).toBeGreaterThan(0);
    expect(after).toHaveLength(objects.length);
    for (const [index, object] of objects.entries()) {
      const row = rows.find(({ kind, name: workload }) => kind === object.kind && workload === object.metadata.name);
      if (row?.judgement === 'critical') expect(canBootstrap(after[index]), row.name).toBe(true);
      else expect(after[index]).toEqual(object);
    }
  });
});
