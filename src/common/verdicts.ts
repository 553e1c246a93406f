import type { Finding, NotChecked, RuleName, Verdict } from '../model/index.ts';
import { someOf } from './text.ts';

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

export function notReadable(rule: RuleName, unread: readonly string[]): NotChecked[] {
  return unread.length > 0 ? [{ rule, reason: `this user may not read ${someOf(unread, 8)}` }] : [];
}
