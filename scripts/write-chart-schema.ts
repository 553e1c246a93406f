// Writes the bundled chart's values.schema.json from the shape that `validate` checks: npx tsx scripts/write-chart-schema.ts
import { readFileSync, writeFileSync } from 'node:fs';
import { parse } from 'yaml';
import { valuesSchema } from '../src/release/profiles.ts';
import { toJson } from '../src/report/report.ts';

const chart = new URL('../charts/calico/', import.meta.url);
const { appVersion } = parse(readFileSync(new URL('Chart.yaml', chart), 'utf8'));
writeFileSync(new URL('values.schema.json', chart), toJson(valuesSchema('calico', appVersion)));
