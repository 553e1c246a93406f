import { createHash } from 'node:crypto';
import { isMapping } from '../common/data.ts';
import { leavesOf, patchBetween } from '../manifests/merge-patch.ts';
import { idOf, isHook } from '../manifests/objects.ts';
import { readObjects, type StreamDocument } from '../manifests/stream.ts';
import type { Chart, Rendered } from '../model/helm.ts';
import type { KubeObject } from '../model/objects.ts';
import type { Values } from '../model/values.ts';
import { type Patched, type PatchOptions, patchStream, readStream } from '../patch/stream.ts';

export interface PatchedChart extends Patched {
  /** As our post-renderer receives them. */
  unpatched: string;
  /** What the user's own renderer did, where there is one. */
  userChanges?: unknown;
}

const textOf = (documents: readonly StreamDocument[]): string => documents.map(({ text }) => text).join('');
const objectsOf = (documents: readonly StreamDocument[]): KubeObject[] =>
  documents.flatMap(({ objects }) => objects.map(({ object }) => object));
const holdsHook = (document: StreamDocument): boolean => objectsOf([document]).some(isHook);

function byId(objects: readonly KubeObject[]): Values {
  return Object.fromEntries(objects.map((object) => [idOf(object), object]));
}

/** Does to the rendered chart what will be done to it inside Helm. */
export function patchChart(
  { manifests }: Rendered,
  chart: Chart,
  userRenderer: ((manifests: string) => string) | undefined,
  options: PatchOptions,
): PatchedChart {
  const file = `the chart ${chart.name}`;
  const rendered = readStream(manifests, { file });
  if (!userRenderer) return { ...patchStream(rendered, options), unpatched: manifests };

  const unseen = options.leaveHooks ? rendered.filter(holdsHook) : [];
  const theirs = userRenderer(textOf(rendered.filter((document) => !unseen.includes(document))));
  const unpatched = `${theirs}\n${textOf(unseen)}`;
  const userChanges = patchBetween(
    byId(objectsOf(rendered)),
    byId(readObjects(unpatched, 'the output of --post-renderer')),
  );
  return { ...patchStream(readStream(unpatched, { file }), options), unpatched, userChanges };
}

/** Made from what goes in and not from what comes out, which can hold new certificates on every run. */
export function fingerprintOf(
  release: string,
  chart: Chart,
  values: Values,
  { changes, userChanges }: PatchedChart,
): string {
  const sorted = (value: unknown): string[] =>
    leavesOf(value)
      .map((leaf) => JSON.stringify(leaf, sortKeys))
      .sort();
  const inputs = [
    release,
    chart.digest,
    sorted(values),
    changes.map(({ object, edit }) => [object, edit]),
    userChanges,
  ];
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 32);
}

function sortKeys(_key: string, value: unknown): unknown {
  return isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
