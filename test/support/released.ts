// What the released cnistrap (commit 2ccbfe2) answered and stored is kept in test/fixtures/released, and never edited.
// To record more, add a case and run it with CNISTRAP_RECORD_FROM naming a built checkout of that commit.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect } from 'vitest';
import { cnistrap } from './cnistrap.ts';

const recordFrom = process.env.CNISTRAP_RECORD_FROM;

export const isRecording = recordFrom !== undefined;
export const checkout = resolve(recordFrom ?? fileURLToPath(new URL('../..', import.meta.url)));
export const releasedFile = (name) => fileURLToPath(new URL(`../fixtures/released/${name}`, import.meta.url));
export const readReleased = (name) => JSON.parse(readFileSync(releasedFile(name), 'utf8'));
export const writeReleased = (name, data) => writeFileSync(releasedFile(name), `${JSON.stringify(data, null, 1)}\n`);

export function runUnderTest(args, options = {}) {
  if (!isRecording) return cnistrap(args, options);
  const env = { KUBECONFIG: '/dev/null', ...options.env };
  return execa(join(checkout, 'dist/cnistrap.js'), args, { reject: false, input: '', ...options, env });
}

/** Everything that was recorded under this name is still among `facts`. More may have been added. */
export function expectKept(file, name, facts) {
  const recorded = existsSync(releasedFile(file)) ? readReleased(file) : {};
  if (isRecording) writeReleased(file, { ...recorded, [name]: [...new Set(facts)].sort() });
  else expect(recorded[name].filter((fact) => !facts.includes(fact) && !fact.endsWith(': undefined'))).toEqual([]);
}

/** Their content belongs to a chart or a cluster, not to the format. */
const OPAQUE = /\.(objects\[\]|value|defaults|poolDefaults|taints|facts|unless|metadata|spec|status|data)$/;

/** Each field of some JSON, as `path: type`. */
export function fieldsOf(value, path = '') {
  if (Array.isArray(value)) return [`${path}: list`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (typeof value !== 'object' || value === null || OPAQUE.test(path)) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, child]) => fieldsOf(child, `${path}.${key}`));
}

/** What a program can rely on in the answer to `-o json`. */
export function answerOf({ exitCode, stdout }) {
  const report = JSON.parse(stdout);
  const words = ['outcome', 'action', 'changed', 'formatVersion'].filter((key) => key in report);
  return [
    `exit ${exitCode}`,
    ...words.map((key) => `${key}=${report[key]}`),
    ...(report.findings ?? []).map(({ severity, rule, path, waived }) =>
      [waived ? 'waived' : severity, rule, path].join(' ').trim(),
    ),
    ...fieldsOf(report),
  ];
}
