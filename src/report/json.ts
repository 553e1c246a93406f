import type { Verdict } from '../model/findings.ts';
import { unicodeEscape } from '../model/text.ts';

const FORMAT_VERSION = 1;

/** JSON in which no character acts on a terminal. */
export function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, unicodeEscape)}\n`;
}

export function formatJson<Result extends Verdict & { ok: boolean }>(result: Result): string {
  return toJson({ formatVersion: FORMAT_VERSION, ...result });
}
