import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { isMap, parse, parseDocument } from 'yaml';
import { groupBy } from '../common/collections.ts';
import { dig, isMapping, listAt, mappingsAt, textAt } from '../common/data.ts';
import { badInput, CnistrapError, messageOf } from '../common/errors.ts';
import { inMebibytes, LIMITS } from '../common/limits.ts';
import { fileText } from '../manifests/charts.ts';
import type { Chart, ChartFiles, Subchart } from '../model/index.ts';

function badChart(name: string, reason: string): Error {
  const hint = 'Name a chart folder or an archive made by `helm package`.';
  return badInput({ rule: 'chart-unreadable', message: `The chart ${name} cannot be read: ${reason}.`, hint });
}

function checkedPath(path: string, name: string): string {
  const escapes = /^([/\\]|[a-z]:)/i.test(path) || path.split(/[/\\]/).includes('..');
  if (escapes) throw badChart(name, `its file ${JSON.stringify(path)} lies outside its folder`);
  return path;
}

function unpacked(archive: Uint8Array, name: string): Buffer {
  try {
    return gunzipSync(archive, { maxOutputLength: LIMITS.chartBytes });
  } catch (error) {
    throw badChart(
      name,
      error instanceof RangeError ? `it unpacks to over ${inMebibytes(LIMITS.chartBytes)}` : messageOf(error),
    );
  }
}

/** The files of an archive, read in memory: nothing in it is ever written to disk by name. */
export function readArchive(archive: Uint8Array, name: string): ChartFiles {
  const entries: { path: string; chunks: Buffer[] }[] = [];
  const onReadEntry = (entry: ReadEntry): void => {
    const chunks: Buffer[] = [];
    if (entry.type === 'File' || entry.type === 'OldFile') entries.push({ path: entry.path, chunks });
    entry.on('data', (chunk) => chunks.push(chunk));
  };
  new Parser({ onReadEntry }).end(unpacked(archive, name));
  return new Map(
    entries.map(({ path, chunks }) => [checkedPath(path, name).replace(/^[^/]*\//, ''), Buffer.concat(chunks)]),
  );
}

/** For checks alone: what is installed is what `helm package` makes of a folder. */
export function readFolder(folder: string, prefix = ''): ChartFiles {
  const paths = readdirSync(join(folder, prefix)).flatMap((name) => (name.startsWith('.') ? [] : prefix + name));
  const filesAt = (path: string): [string, Uint8Array][] =>
    statSync(join(folder, path)).isDirectory()
      ? [...readFolder(folder, `${path}/`)]
      : [[path, readFileSync(join(folder, path))]];
  try {
    return new Map(paths.flatMap(filesAt));
  } catch (error) {
    throw error instanceof CnistrapError ? error : badChart(folder, messageOf(error));
  }
}

export function writeChart(files: ChartFiles, folder: string): void {
  for (const [path, content] of files) {
    const file = join(folder, checkedPath(path, 'of the release'));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

function metadataIn(text: string, name: string): unknown {
  try {
    return parse(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error', prettyErrors: false });
  } catch (error) {
    throw badChart(name, `its Chart.yaml is not valid YAML (${messageOf(error)})`);
  }
}

/** The charts in charts/, as folders or as archives, each under the keys that Chart.yaml gives it. */
function subchartsIn(files: ChartFiles, metadata: unknown, path: string): Subchart[] {
  const inside = [...files].filter(([file]) => /^charts\/[^_.]/.test(file));
  const charts = [...groupBy(inside, ([file]) => file.split('/')[1] ?? '')].flatMap(([name, own]) => {
    const archive = name.endsWith('.tgz') && files.get(`charts/${name}`);
    const unpackedFiles = archive
      ? readArchive(archive, name)
      : new Map(own.map(([file, content]) => [file.slice(`charts/${name}/`.length), content]));
    return unpackedFiles.has('Chart.yaml') ? describeChart(unpackedFiles, path, name) : [];
  });
  return charts.flatMap((chart) => {
    const declared = mappingsAt(metadata, 'dependencies').filter(({ name }) => name === chart.name);
    return (declared.length > 0 ? declared : [{}]).map((dependency) => ({
      key: textAt(dependency, 'alias') || chart.name,
      switches: [
        ...(textAt(dependency, 'condition')?.match(/[^\s,]+/g) ?? []),
        ...listAt(dependency, 'tags').map((tag) => `tags.${tag}`),
      ],
      chart,
    }));
  });
}

export function describeChart(files: ChartFiles, path: string, source: string): Chart {
  const metadata = metadataIn(fileText(files, 'Chart.yaml'), source);
  const [name, version, appVersion] = ['name', 'version', 'appVersion'].map((field) => textAt(metadata, field));
  if (!name || !version) throw badChart(source, 'it has no Chart.yaml with a name and a version');

  const digest = createHash('sha256');
  for (const [file, content] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    digest.update(`${file}\0${content.length}\0`).update(content);
  }
  const annotations = dig(metadata, 'annotations');
  return {
    name,
    version,
    appVersion,
    annotations: isMapping(annotations) ? (annotations as Record<string, string>) : {},
    path,
    digest: digest.digest('hex').slice(0, 32),
    files,
    subcharts: subchartsIn(files, metadata, path),
  };
}

export function withAnnotations(files: ChartFiles, annotations: Record<string, string>): ChartFiles {
  const metadata = parseDocument(fileText(files, 'Chart.yaml'), { schema: 'failsafe', uniqueKeys: false });
  if (!isMap(metadata.get('annotations'))) metadata.set('annotations', metadata.createNode({}));
  for (const [key, value] of Object.entries(annotations)) metadata.setIn(['annotations', key], value);
  // The files have been chosen once, and Helm applies .helmignore only to a folder.
  const kept = [...files].filter(([path]) => path !== '.helmignore');
  return new Map([...kept, ['Chart.yaml', Buffer.from(String(metadata))]]);
}
