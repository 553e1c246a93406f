import { formatGithub } from './github.ts';
import { formatJunit } from './junit.ts';
import { formatJson, type Report, type ReportOptions } from './report.ts';
import { formatSarif } from './sarif.ts';
import { formatFindings } from './text.ts';

const FORMATS: Record<string, (report: Report, options: ReportOptions) => string> = {
  text: formatFindings,
  json: formatJson,
  junit: formatJunit,
  sarif: formatSarif,
  github: formatGithub,
};

/** Fields beyond those of a `Report` appear in JSON only. Text has no summary: each command words its own. */
export function formatReport<Result extends Report>(format: string, report: Result, options: ReportOptions): string {
  return (FORMATS[format] ?? formatFindings)(report, options);
}
