import type { Finding } from '../model/index.ts';
import { type Report, type ReportOptions, toJson } from './report.ts';
import { describeNotChecked, detailsOf } from './text.ts';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' } as const;

function uriOf(file: string): string {
  const steps = file.replace(/\p{Surrogate}/gu, '\ufffd').split(/[/\\]/);
  const uri = steps.map(encodeURIComponent).join('/');
  if (/^[A-Za-z]:[/\\]/.test(file)) return `file:///${uri.replace('%3A', ':')}`;
  return file.startsWith('/') ? `file://${uri}` : uri.replace(/^\.\//, '');
}

/** GitHub refuses a whole report for one result with no file. */
function locationsOf({ file, line, column, sourceLine, path, object }: Finding, fallback: string): object[] {
  const snippet = sourceLine === undefined ? undefined : { text: sourceLine };
  const name = path ?? object;
  return [
    {
      physicalLocation: {
        artifactLocation: { uri: uriOf(file ?? fallback) },
        region: { startLine: line ?? 1, startColumn: column },
        contextRegion: snippet && { startLine: line ?? 1, snippet },
      },
      logicalLocations: name ? [{ fullyQualifiedName: name }] : undefined,
    },
  ];
}

/** In a SARIF message, brackets can make a link and braces a placeholder. */
function plain(text: string): { text: string } {
  return { text: text.replace(/\[([^\]]*)\]\(/g, '\\[$1\\](').replace(/\{(\d+)\}/g, '{{$1}}') };
}

function resultOf(finding: Finding, rules: string[], fallback: string): object {
  const { rule, severity, message, waived } = finding;
  return {
    ruleId: rule,
    ruleIndex: rules.indexOf(rule),
    level: LEVELS[severity],
    message: plain([message, ...detailsOf(finding).map(([label, text]) => `${label}: ${text}`)].join('\n')),
    locations: locationsOf(finding, fallback),
    suppressions: waived === undefined ? [] : [{ kind: 'external', justification: waived }],
  };
}

export function formatSarif(
  { findings, notChecked }: Report,
  { toolVersion, mainFile = 'command-line' }: ReportOptions,
): string {
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  const notes = notChecked.map((each) => ({
    level: 'note',
    message: plain(`${each.rule} was not checked: ${describeNotChecked(each)}`),
  }));
  const run = {
    tool: { driver: { name: 'cnistrap', version: toolVersion, rules: rules.map((id) => ({ id })) } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications: notes }],
    columnKind: 'utf16CodeUnits',
    results: findings.map((finding) => resultOf(finding, rules, mainFile)),
  };
  return toJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}
