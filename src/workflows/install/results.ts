import type { CnistrapError } from '../../model/errors.ts';
import { ExitCode, hasStatus } from '../../model/errors.ts';
import type { Verdict } from '../../model/findings.ts';
import { joinVerdicts } from '../../model/findings.ts';
import type { InstallResult } from '../../model/install-result.ts';

/** The result of a run that an error has ended. */
export function stopped(error: CnistrapError, verdict: Partial<Verdict> = {}, wrote = false): InstallResult {
  const { finding } = error;
  // Exit codes 1 and 2 promise that nothing was changed.
  const early = hasStatus(error, 403) ? ExitCode.refused : error.exitCode;
  const exitCode = wrote && early <= ExitCode.badInput ? ExitCode.failed : early;
  const outcome = exitCode <= ExitCode.badInput ? 'refused' : finding.rule === 'timed-out' ? 'timed-out' : 'failed';
  return { ok: false, outcome, exitCode, changed: wrote, ...joinVerdicts({ findings: [finding] }, verdict) };
}

export function refused(verdict: Verdict): InstallResult {
  return { ok: false, outcome: 'refused', exitCode: ExitCode.refused, changed: false, ...joinVerdicts(verdict) };
}
