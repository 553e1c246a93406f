const WORDS = new Map<string, boolean | null | number>([
  ...['y', 'Y', 'yes', 'Yes', 'YES', 'on', 'On', 'ON', 'true', 'True', 'TRUE'].map((word) => [word, true] as const),
  ...['n', 'N', 'no', 'No', 'NO', 'off', 'Off', 'OFF', 'false', 'False', 'FALSE'].map((word) => [word, false] as const),
  ...['', '~', 'null', 'Null', 'NULL'].map((word) => [word, null] as const),
  ...['.nan', '.NaN', '.NAN'].map((word) => [word, Number.NaN] as const),
  ...['.inf', '.Inf', '.INF'].flatMap((word) => [
    [word, Infinity] as const,
    [`+${word}`, Infinity] as const,
    [`-${word}`, -Infinity] as const,
  ]),
]);

const PREFIXED_INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+)$/;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

/** What an unquoted scalar means to Helm and Kubernetes: YAML 1.1, less its dates and base-60 numbers. */
export function readPlainScalar(text: string): string | number | boolean | null {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!'+-.0123456789'.includes(text.charAt(0))) return text;

  // After a leading point, Helm's parser takes an underscore only between digits.
  const digits = text.replace(text[0] === '.' ? /(?<=\d)_(?=\d)/g : /_/g, '');
  if (/^0b[-+][01]+$/.test(digits)) return Number.parseInt(digits.slice(2), 2) || 0;
  const [, sign, integer] = PREFIXED_INTEGER.exec(digits) ?? [];
  if (integer) return (sign === '-' ? -1 : 1) * Number(integer.replace(/^0(?=\d)/, '0o'));
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}
