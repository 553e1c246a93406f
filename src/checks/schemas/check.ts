import { dig, isMapping, setKey } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import { describeValue } from '../../common/secrets.ts';
import { nearest } from '../../common/text.ts';
import type { Issue } from '../../model/configuration.ts';
import type { Choice, Fields, Shape, Simple } from '../../model/shape.ts';
import type { PathStep, Values } from '../../model/values.ts';

export interface ShapeCheck {
  /** The values less whatever does not fit, so that rules can trust the types. */
  fitting: Values;
  issues: Issue[];
  unknownKeys: PathStep[][];
}

type Faults = Omit<ShapeCheck, 'fitting'>;

const SIMPLE: Record<Simple, [wanted: string, fits: (value: unknown) => boolean]> = {
  any: ['anything', () => true],
  text: ['text', (value) => typeof value === 'string'],
  integer: ['a whole number', Number.isInteger],
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  amount: ['a whole number or text', (value) => typeof value === 'string' || Number.isInteger(value)],
  scalar: ['a single value', (value) => typeof value !== 'object'],
};

function typeHint(wanted: string, value: unknown): string {
  if (value === null) return 'Remove the empty entry, or fill it in.';
  if (wanted === 'a list') return 'Start each entry with "- ", or put the entries in [ ].';
  if (wanted === 'a mapping') return 'Write `key: value` lines under it, indented and with no "- ".';
  if (typeof value === 'object') return `Give ${wanted}.`;
  if (wanted.endsWith('text')) return 'Put quotes around it, or use --set-string.';
  return typeof value === 'string' ? `Write ${wanted}, without quotes.` : `Give ${wanted}.`;
}

function wrongType(faults: Faults, path: PathStep[], wanted: string, value: unknown): undefined {
  const found = describeValue(value, path);
  const message = `${formatPath(path)} takes ${wanted}, not ${found}.`;
  faults.issues.push({ rule: 'wrong-type', path, message, hint: typeHint(wanted, value), wanted, found });
}

function wrongValue(faults: Faults, path: PathStep[], wanted: string, found: string, hint: string): undefined {
  faults.issues.push({
    rule: 'wrong-value',
    path,
    message: `${formatPath(path)} cannot be ${found}.`,
    hint,
    wanted,
    found,
  });
}

/** A near miss is read as what was meant, so that one slip does not set off other rules. */
function fitChoice(faults: Faults, path: PathStep[], { oneOf }: Choice, value: unknown): unknown {
  if (oneOf.includes(value as string)) return value;
  const names = [...new Set(oneOf.map(String))].filter(Boolean);
  const word = typeof value === 'boolean' ? `${value ? 'en' : 'dis'}abled` : value;
  const meant = typeof word === 'string' ? nearest(word, names) : undefined;
  const why = typeof value === 'boolean' ? ' Helm reads on, off, yes and no as booleans.' : '';
  const hint = (meant ? `Write ${meant}.` : 'Use one of the values that it takes.') + why;
  wrongValue(faults, path, names.join(' or '), describeValue(value, path), hint);
  return meant;
}

function fitFields(faults: Faults, path: PathStep[], { fields, required = [], open }: Fields, value: Values): Values {
  const fitting: Values = {};
  const unknown: string[] = [];
  for (const [key, child] of Object.entries(value)) {
    const shape = Object.hasOwn(fields, key) ? fields[key] : open && 'any';
    const fitted = shape ? fit(faults, [...path, key], shape, child) : undefined;
    if (fitted !== undefined) setKey(fitting, key, fitted);
    if (!shape) unknown.push(key);
  }
  for (const key of unknown) faults.unknownKeys.push([...path, key]);
  for (const key of required) {
    // A misspelt key is reported once, as that.
    if (dig(value, key) !== undefined || nearest(key, unknown)) continue;
    const message = `${formatPath([...path, key])} is missing or empty, and is needed.`;
    const hint = "Give it a value. A key with nothing after it is null, which also removes the chart's default.";
    faults.issues.push({ rule: 'missing-key', path: [...path, key], message, hint });
  }
  return fitting;
}

function fit(faults: Faults, path: PathStep[], shape: Shape, value: unknown): unknown {
  if (typeof shape === 'string') {
    const [wanted, fits] = SIMPLE[shape];
    return fits(value) ? value : wrongType(faults, path, wanted, value);
  }
  if ('oneOf' in shape) return fitChoice(faults, path, shape, value);
  if ('min' in shape) {
    if (!Number.isInteger(value)) return wrongType(faults, path, 'a whole number', value);
    if (shape.min <= Number(value) && Number(value) <= shape.max) return value;
    return wrongValue(faults, path, `${shape.min} to ${shape.max}`, String(value), 'Give a number in that range.');
  }
  if ('items' in shape) {
    if (!Array.isArray(value)) return wrongType(faults, path, 'a list', value);
    if (value.length > (shape.maxItems ?? Infinity)) {
      return wrongValue(faults, path, `at most ${shape.maxItems} entries`, `${value.length} entries`, 'Remove some.');
    }
    // An entry that does not fit leaves a gap, so that the others keep their indexes.
    return value.map((item, index) => fit(faults, [...path, index], shape.items, item));
  }
  if (!isMapping(value)) return wrongType(faults, path, 'a mapping', value);
  if ('fields' in shape) return fitFields(faults, path, shape, value);
  const entries = Object.entries(value).map(([key, child]) => [key, fit(faults, [...path, key], shape.values, child)]);
  return Object.fromEntries(entries.filter(([, child]) => child !== undefined));
}

/** `values` holds no null under a key, as after `overDefaults`. */
export function checkShape(values: Values, shape: Shape): ShapeCheck {
  const faults: Faults = { issues: [], unknownKeys: [] };
  return { fitting: fit(faults, [], shape, values) as Values, ...faults };
}
