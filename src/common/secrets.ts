// What counts as a secret, for every report, diff, log and export.
import type { PathStep } from '../model/index.ts';
import { mapLeaves } from './data.ts';

export const HIDDEN = '***';

/** Anything shorter would blank out ordinary words. */
const SHORTEST_SECRET = 6;
const LONGEST_SHOWN = 80;
const SECRET_WORD =
  'passw(?:or)?d|passphrase|secret|token|credentials?|psk|(?:api|access|private|encryption|auth)[-_]?key';
const SECRET_NAME = new RegExp(`${SECRET_WORD}|[-_.](?:key|pass|auth)$`, 'i');
/** Keys that name a Secret, or set something about one, and hold none. */
const ONLY_REFERS = /(Name|Names|Namespace|Ref|Secrets|Path|File|Type|Mode|Method)$|^(existing|automount)/;
const DOUBTFUL_NAME = /passw|key(?:s|id)?$|cert|crt|^auth|^tls$|^ca(Bundle)?$|^value$|^headers?$/i;
const ASSIGNMENT = new RegExp(
  `((?:${SECRET_WORD})[\\w-]{0,20}\\\\?["']?[ \\t]{0,3}[=:][ \\t]{0,3})(?:"[^"\\n]*"|'[^'\\n]*'|[^\\s,;&]+)`,
  'gi',
);
const FLAG = new RegExp(`(--[\\w-]{0,30}(?:${SECRET_WORD})[ \\t])[^\\s-]\\S*`, 'gi');
const KEY_MATERIAL =
  /-----BEGIN [A-Z ]+-----[\s\S]*?(?:-----END [A-Z ]+-----|$(?![\s\S]))|\beyJ[\w-]{8,}(?:\.[\w-]+){0,2}|^[A-Za-z\d+/]{60,}={0,2}$/gm;

const SECRET_PARAMETER = new RegExp(`([?&][\\w.-]{0,30}(?:${SECRET_WORD}|signature|\\bsig|\\bkey)=)[^\\s&#"']+`, 'gi');

/** For the address of a chart or repository, whose query has no other use than to let its holder in. */
export function shownUrls(text: string): string {
  return withoutCredentials(text).replace(/\b[a-z]+:\/\/[^\s"'?]+\?[^\s"']+/gi, (url) =>
    url.replace(/=[^&]*/g, `=${HIDDEN}`),
  );
}

export function withoutCredentials(text: string): string {
  return text.replace(/(\b[a-z][a-z\d+.-]*:\/\/)[^\s/]*@/gi, '$1***@').replace(SECRET_PARAMETER, `$1${HIDDEN}`);
}

/** Sure by its key's name or by its form: enough to refuse an export for. */
export function isSecret(name: string, value: unknown): boolean {
  if (typeof value !== 'string' || value === '') return false;
  return (
    (SECRET_NAME.test(name) && !ONLY_REFERS.test(name)) ||
    value.includes('PRIVATE KEY-----') ||
    withoutCredentials(value) !== value
  );
}

function isDoubtfulPath(path: readonly PathStep[]): boolean {
  return path.some((step) => typeof step === 'string' && (SECRET_NAME.test(step) || DOUBTFUL_NAME.test(step)));
}

/** Every secret, and all that resembles one: hiding a harmless value costs little. */
export function mayBeSecret(path: readonly PathStep[], text: string): boolean {
  const isKeyMaterial =
    /-----|"auths?"|:[^\s/]+@(?!sha256)/.test(text) || (/[A-Za-z\d+/]{32}/.test(text) && /\d/.test(text));
  return text.length > LONGEST_SHOWN || isDoubtfulPath(path) || isKeyMaterial || isSecret('', text);
}

/** Text without the given secrets, and without anything that has the form of one. */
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

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return 'nothing';
  if (Array.isArray(value)) return 'a list';
  return { object: 'a mapping', number: 'a number', boolean: 'a boolean' }[typeof value as string] ?? 'text';
}

/** A value as a finding may show it: a scalar as it is, and anything else, or anything secret, by its kind alone. */
export function describeValue(value: unknown, path: readonly PathStep[] = []): string {
  if (typeof value === 'boolean') return String(value);
  const isScalar = typeof value === 'string' || typeof value === 'number';
  return isScalar && !mayBeSecret(path, String(value)) ? JSON.stringify(value) : kindOf(value);
}

/** A copy of some values for showing. */
export function withoutSecrets<T>(values: T): T {
  const isText = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number';
  return mapLeaves(values, (value, path) => (isText(value) && mayBeSecret(path, String(value)) ? HIDDEN : value)) as T;
}

/** The secrets in some values, in each form in which a template or an error may repeat them. */
export function secretTexts(value: unknown, exceptUnder?: RegExp, path: readonly string[] = []): string[] {
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([key, child]) =>
      exceptUnder?.test(key) ? [] : secretTexts(child, exceptUnder, [...path, key]),
    );
  }
  if (typeof value !== 'string' || !isDoubtfulPath(path)) return [];
  const lines = value.split('\n').map((line) => line.trim());
  return [value, JSON.stringify(value).slice(1, -1), Buffer.from(value).toString('base64'), ...lines];
}
