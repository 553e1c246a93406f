import { printable } from '../common/text.ts';
import { blocks } from '../common/verdicts.ts';
import type { Finding } from '../model/index.ts';
import type { Report, ReportOptions } from './report.ts';
import { describeNotChecked, detailsOf } from './text.ts';

function annotation(level: string, properties: Record<string, string | number | undefined>, lines: string[]): string {
  const written = Object.entries(properties)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${printable(String(value)).replace(/[%:,]/g, encodeURIComponent)}`);
  return `::${level} ${written.join(',')}::${lines.map((line) => printable(line).replaceAll('%', '%25')).join('%0A')}\n`;
}

function levelOf(finding: Finding, strict: boolean | undefined): string {
  if (blocks(finding, strict)) return 'error';
  return blocks(finding, true) ? 'warning' : 'notice';
}

/** GitHub Actions workflow commands, which show as annotations on a pull request. */
export function formatGithub({ findings, notChecked }: Report, { strict }: ReportOptions): string {
  const annotations = findings.map((finding) => {
    const { file, line, column, rule, message } = finding;
    const details = detailsOf(finding).map(([label, text]) => `${label}: ${text}`);
    return annotation(levelOf(finding, strict), { file, line, col: column, title: rule }, [message, ...details]);
  });
  const skipped = notChecked.map((each) => `${each.rule}: ${describeNotChecked(each)}`);
  return annotations.join('') + (skipped.length > 0 ? annotation('notice', { title: 'not checked' }, skipped) : '');
}
