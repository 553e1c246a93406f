import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { distance } from 'fastest-levenshtein';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const CONTROL = /[\u0000-\u0008\u000a-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** A character as JSON and YAML spell it in quotes. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text on one line, with anything that a terminal would act on spelled out. */
export function printable(text: string): string {
  return text.replace(CONTROL, (character) => (character === '\n' ? '\\n' : unicodeEscape(character)));
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The first few names, and how many more there are. */
export function someOf(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** A command line that a POSIX shell reads back as exactly these words. */
export function shellCommand(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

/** Helm's YAML reader takes a carriage return alone as the end of a line, and ours do not. */
export function withLineFeeds(text: string): string {
  return text.includes('\n') ? text : text.replaceAll('\r', '\n');
}

/** Text as editors save it, UTF-8 or UTF-16. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** Two letters that changed places are one slip. */
function slipsBetween(a: string, b: string): number {
  const apart = distance(a, b);
  return apart === 2 && String([...a].sort()) === String([...b].sort()) ? 1 : apart;
}

/** The name that a mistyped one was probably meant to be. */
export function nearest(word: string, names: readonly string[], most = Math.ceil(word.length / 4)): string | undefined {
  if (word.length > 100) return undefined;
  const bare = (text: string): string => text.toLowerCase().replace(/[-_]/g, '');
  const [best] = names
    .map((name) => ({ name, apart: slipsBetween(bare(word), bare(name)) }))
    .sort((a, b) => a.apart - b.apart);
  return best && best.apart <= most ? best.name : undefined;
}
