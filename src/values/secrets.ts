import { isMapping, type PathStep } from '../model/data.ts';
import { HIDDEN } from '../model/redact.ts';
import { withoutCredentials } from '../model/text.ts';

const LONGEST_SHOWN = 80;

const SECRET_KEY =
  /secret|passw|passphrase|token|psk|key(?:s|id)?$|cert|crt|credential|^auth|^tls$|^ca$|^value$|^headers?$/i;

/** Judged by name, and widely: hiding a harmless value costs little. */
export function isSecretPath(path: readonly PathStep[]): boolean {
  return path.some((step) => typeof step === 'string' && SECRET_KEY.test(step));
}

/** Key material gives itself away wherever it was put: it is long, or in PEM form, or a password in an address. */
export function looksSecret(text: string): boolean {
  return (
    text.length > LONGEST_SHOWN ||
    /-----|"auths?"|:[^\s/]+@(?!sha256)/.test(text) ||
    (/[A-Za-z\d+/]{32}/.test(text) && /\d/.test(text)) ||
    withoutCredentials(text) !== text
  );
}

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return 'nothing';
  if (Array.isArray(value)) return 'a list';
  return { object: 'a mapping', number: 'a number', boolean: 'a boolean' }[typeof value as string] ?? 'text';
}

/** A value as a finding may show it: a scalar as it is, and anything else, or anything secret, by its kind alone. */
export function describeValue(value: unknown, path: readonly PathStep[] = []): string {
  if (typeof value === 'boolean') return String(value);
  const isScalar = typeof value === 'string' || typeof value === 'number';
  return isScalar && !isSecretPath(path) && !looksSecret(String(value)) ? JSON.stringify(value) : kindOf(value);
}

/** A copy of some values for showing. */
export function withoutSecrets<T>(value: T, path: readonly PathStep[] = []): T {
  if (Array.isArray(value)) return value.map((item, index) => withoutSecrets(item, [...path, index])) as T;
  if (isMapping(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, withoutSecrets(child, [...path, key])]),
    ) as T;
  }
  const isText = typeof value === 'string' || typeof value === 'number';
  return (isText && (isSecretPath(path) || looksSecret(String(value))) ? HIDDEN : value) as T;
}

/** The secrets in some values, in each form in which a template or an error may repeat them. */
export function secretTexts(value: unknown, exceptUnder?: RegExp, path: readonly string[] = []): string[] {
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([key, child]) =>
      exceptUnder?.test(key) ? [] : secretTexts(child, exceptUnder, [...path, key]),
    );
  }
  if (typeof value !== 'string' || !isSecretPath(path)) return [];
  const lines = value.split('\n').map((line) => line.trim());
  return [value, JSON.stringify(value).slice(1, -1), Buffer.from(value).toString('base64'), ...lines];
}
