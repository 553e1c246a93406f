import type { Finding, Verdict } from '../model/index.ts';

export function blocks(finding: Finding, strict = false): boolean {
  if (finding.waived !== undefined) return false;
  return finding.severity === 'error' || (strict && finding.severity === 'warning');
}

export function passes(verdict: Verdict, strict = false): boolean {
  return !verdict.findings.some((finding) => blocks(finding, strict));
}

export function joinVerdicts<Each = Finding>(...verdicts: Partial<Verdict<Each>>[]): Verdict<Each> {
  return {
    findings: verdicts.flatMap((verdict) => verdict.findings ?? []),
    notChecked: verdicts.flatMap((verdict) => verdict.notChecked ?? []),
  };
}
