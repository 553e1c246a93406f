import { badInput } from '../../common/errors.ts';
import { isWhole, noteOn } from '../../manifests/revisions.ts';
import type { Chart, ChartFiles, Helm } from '../../model/helm.ts';
import type { Revision, StoredRelease } from '../../model/release.ts';
import { writeValues } from '../../values/write.ts';

/** The chart that a revision was made from, rebuilt from Helm's own record of it. */
export async function storedChart(helm: Helm, revision: Revision, stored: StoredRelease): Promise<Chart> {
  const { metadata, values, schema, templates, files } = stored.chart;
  if (!isWhole(stored)) {
    const message = `The chart ${metadata.name} has subcharts, which Helm does not keep in a release.`;
    throw badInput({ rule: 'chart-unreadable', message, hint: `Name version ${metadata.version} of it with --chart.` });
  }
  const contents: ChartFiles = new Map([
    ['Chart.yaml', Buffer.from(JSON.stringify(metadata))],
    ['values.yaml', Buffer.from(writeValues(values ?? {}))],
  ]);
  const schemaFile = schema ? [{ name: 'values.schema.json', data: schema }] : [];
  for (const { name, data } of [...(templates ?? []), ...(files ?? []), ...schemaFile]) {
    contents.set(name, Buffer.from(data ?? '', 'base64'));
  }
  const chart = await helm.fetch({ files: contents });
  return { ...chart, digest: noteOn(revision)?.chartDigest ?? chart.digest };
}
