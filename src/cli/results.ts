import { asCnistrapError, type ExitCode } from '../common/errors.ts';
import type { Verdict } from '../model/index.ts';
import { formatJson } from '../report/report.ts';
import type { TextStyle } from '../report/text.ts';
import { formatFindings } from '../report/text.ts';
import type { Settings } from './settings/table.ts';
import { print, printAside, styleOf } from './terminal.ts';

type Result = Verdict & { ok: boolean; exitCode: ExitCode };

/** Prints a result as JSON or as text, and gives its exit code. */
export async function printResult<T extends Result>(
  result: T,
  format: string,
  asText: (result: T, options: TextStyle) => string,
): Promise<ExitCode> {
  await print(format === 'json' ? formatJson(result) : asText(result, styleOf(process.stdout)));
  return result.exitCode;
}

/** Shows why a command ended early, and gives its exit code. */
export async function reportFailure(thrown: unknown, { output, verbose }: Settings): Promise<ExitCode> {
  const { finding, exitCode, cause } = asCnistrapError(thrown);
  const verdict = { findings: [finding], notChecked: [] };
  if (output === 'json') await print(formatJson({ ok: false, ...verdict })).catch(() => {});
  printAside(formatFindings(verdict, styleOf(process.stderr)));
  if (verbose && finding.rule === 'internal-error' && cause instanceof Error) printAside(`${cause.stack}\n`);
  return exitCode;
}
