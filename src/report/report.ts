import type { Verdict } from '../model/findings.ts';

export interface Report extends Verdict {
  ok: boolean;
}

export interface ReportOptions {
  colour: boolean;
  toolVersion: string;
  /** The command that made the report. */
  command: string;
  /** Warnings count as failures. */
  strict?: boolean;
  /** What was checked, such as files, so that those with no finding show as passed. */
  subjects?: string[];
}

/** The report of a command that judges nothing. */
export const PASSED: Report = { ok: true, findings: [], notChecked: [] };
