import { unicodeEscape } from '../common/text.ts';
import type { Verdict } from '../model/index.ts';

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
  /** Where to show a finding that stands in no file. */
  mainFile?: string;
}

/** The report of a command that judges nothing. */
export const PASSED: Report = { ok: true, findings: [], notChecked: [] };

const FORMAT_VERSION = 1;

/** JSON in which no character acts on a terminal. */
export function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, unicodeEscape)}\n`;
}

export function formatJson<Result extends Verdict & { ok: boolean }>(result: Result): string {
  return toJson({ formatVersion: FORMAT_VERSION, ...result });
}
