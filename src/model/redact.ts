import { withoutCredentials } from './text.ts';

export const HIDDEN = '***';

/** Anything shorter would blank out ordinary words. */
const SHORTEST_SECRET = 6;

const SECRET_WORD =
  'passw(?:or)?d|passphrase|secret|token|credentials?|psk|(?:api|access|private|encryption|auth)[-_]?key';
const SECRET_NAME = new RegExp(`${SECRET_WORD}|[-_.](?:key|pass|auth)$`, 'i');
const ASSIGNMENT = new RegExp(
  `((?:${SECRET_WORD})[\\w-]{0,20}\\\\?["']?[ \\t]{0,3}[=:][ \\t]{0,3})(?:"[^"\\n]*"|'[^'\\n]*'|[^\\s,;&]+)`,
  'gi',
);
const FLAG = new RegExp(`(--[\\w-]{0,30}(?:${SECRET_WORD})[ \\t])[^\\s-]\\S*`, 'gi');
const KEY_MATERIAL =
  /-----BEGIN [A-Z ]+-----[\s\S]*?(?:-----END [A-Z ]+-----|$(?![\s\S]))|\beyJ[\w-]{8,}(?:\.[\w-]+){0,2}|^[A-Za-z\d+/]{60,}={0,2}$/gm;

/** Text without the given secrets, and without anything that has the shape of one. */
export function redact(text: string, secrets: readonly string[] = []): string {
  const known = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET && text.includes(secret))
    .sort((a, b) => b.length - a.length);
  return withoutCredentials(known.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text))
    .replace(KEY_MATERIAL, HIDDEN)
    .replace(/\b(Bearer|Basic) [\w.~+/=-]{8,}/g, `$1 ${HIDDEN}`)
    .replace(ASSIGNMENT, `$1${HIDDEN}`)
    .replace(FLAG, `$1${HIDDEN}`);
}

/** A copy of any data with each of its strings redacted. */
export function redactAll<T>(data: T, secrets: readonly string[]): T {
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === 'string' ? redact(value, secrets) : value));
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}
