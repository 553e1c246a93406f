import { dig, isMapping } from '../../common/data.ts';
import { formatPath, stepsOf } from '../../common/paths.ts';
import { nearest } from '../../common/text.ts';
import { atLeast, compareVersions } from '../../common/versions.ts';
import type { Configuration, Issue, PathStep, Schema, Values } from '../../model/index.ts';
import { knownChart } from '../../profiles/known-charts.ts';
import { knownVersions } from '../../profiles/versions.ts';
import { keysOf, schemaAt } from '../../values/schema.ts';

interface Context {
  configuration: Configuration;
  version: string;
  root: Schema;
  path: PathStep[];
  value: unknown;
}

type Explanation = Pick<Issue, 'rule' | 'message' | 'hint' | 'wanted'> | undefined;

function siblingsOf({ root, path }: Context): string[] {
  return keysOf(schemaAt(root, path.slice(0, -1)));
}

function misspelt(context: Context, most?: number): Explanation {
  const { path } = context;
  const meant = nearest(String(path.at(-1)), siblingsOf(context), most);
  if (!meant) return undefined;
  const wanted = formatPath([...path.slice(0, -1), meant]);
  return { rule: 'unknown-key', message: `Nothing reads ${formatPath(path)}.`, hint: `Did you mean ${meant}?`, wanted };
}

function moved({ configuration, version, path }: Context): Explanation {
  const written = formatPath(path);
  const move = configuration.movedKeys.find(({ from, since }) => from === written && atLeast(version, since));
  if (!move) return undefined;
  const hint = move.advice ?? (move.to ? `Move it to ${move.to}.` : 'Remove it.');
  return { rule: 'moved-key', message: `Since ${move.since} the chart ignores ${written}.`, hint, wanted: move.to };
}

function ofOtherVersion({ configuration, version, path }: Context): Explanation {
  const having = knownVersions(configuration).filter((other) =>
    dig(schemaAt(knownChart(configuration, other).schema, path.slice(0, -1)), 'properties', path.at(-1) ?? ''),
  );
  const later = having.find((other) => compareVersions(other, version) > 0);
  if (having.length === 0) return undefined;
  return {
    rule: 'key-not-in-version',
    message: `${formatPath(path)} does not exist in ${version}: ${later ? `it comes with ${later}` : `${having.at(-1)} is the last to have it`}.`,
    hint: later ? `Remove it, or use --version ${later} or later.` : 'Remove it.',
  };
}

function* homesOf(name: string, { items, properties = {} }: Schema, path: PathStep[]): Generator<[PathStep[], Schema]> {
  if (items) yield* homesOf(name, items, [...path, 0]);
  for (const [key, child] of Object.entries(properties)) {
    if (key.toLowerCase() === name) yield [[...path, key], child];
    yield* homesOf(name, child, [...path, key]);
  }
}

function misplaced(context: Context): Explanation {
  const { root, path, value } = context;
  const [parent, key] = [path.slice(0, -1), String(path.at(-1))];
  const explain = (wanted: PathStep[], hint: string): Explanation => {
    const message = `Nothing reads ${formatPath(path)} at this level.`;
    return { rule: 'misplaced-key', message, hint, wanted: formatPath(wanted) || undefined };
  };
  const nested = [...parent, ...stepsOf(key)];
  if (key.includes('.') && schemaAt(root, nested))
    return explain(nested, 'In a file, write each level as a key of its own.');

  const children = isMapping(value) ? Object.keys(value) : [];
  const known = (names: string[]): number => children.filter((child) => names.includes(child)).length;
  const score = ([home, schema]: [PathStep[], Schema]): number =>
    known(keysOf(schema)) * 4 + home.filter((step) => parent.includes(step)).length * 2 - home.length;
  const [home] = [...homesOf(key.toLowerCase(), root, [])].sort((a, b) => score(b) - score(a));
  const fitsHome = home && known(keysOf(home[1])) > 0;
  if (!fitsHome && known(siblingsOf(context)) * 2 > children.length) {
    return explain(parent, `Remove ${key}, and move what it holds up one level.`);
  }
  return home && explain(home[0], `Move it to ${formatPath(home[0])}.`);
}

/** Says why nothing reads a key, trying the surest explanations first. */
export function explainUnknownKey(context: Context): Issue {
  const { path } = context;
  const explanation = moved(context) ??
    ofOtherVersion(context) ??
    misspelt(context, 1) ??
    misplaced(context) ??
    misspelt(context) ?? {
      rule: 'unknown-key',
      message: `Nothing reads ${formatPath(path)}.`,
      hint: 'Remove it. `cnistrap profiles schema` lists the keys that exist.',
    };
  return { ...explanation, path, mayBeNew: !explanation.wanted };
}

/** A chart may read keys that its defaults do not list, so only a near miss of a listed one is worth a word. */
export function* nearMisses(values: Values, defaults: Values, path: PathStep[] = []): Generator<Issue> {
  for (const [key, value] of Object.entries(values)) {
    const listed = dig(defaults, key);
    if (isMapping(value) && isMapping(listed)) yield* nearMisses(value, listed, [...path, key]);
    const meant = listed === undefined && key.length > 3 && nearest(key, Object.keys(defaults), 1);
    if (!meant) continue;
    const message = `The chart's defaults do not list ${formatPath([...path, key])}.`;
    yield { rule: 'unknown-key', severity: 'warning', path: [...path, key], message, hint: `Did you mean ${meant}?` };
  }
}
