import { dig, isMapping } from '../../common/data.ts';
import { formatPath, stepsOf } from '../../common/paths.ts';
import { nearest } from '../../common/text.ts';
import { atLeast, compareVersions } from '../../common/versions.ts';
import type { Configuration, Issue } from '../../model/configuration.ts';
import type { Shape } from '../../model/shape.ts';
import type { PathStep, Values } from '../../model/values.ts';
import { hasFields, shapeAt } from '../../profiles/shapes/build.ts';

interface Context {
  configuration: Configuration;
  version: string;
  root: Shape;
  path: PathStep[];
  value: unknown;
}

type Explanation = Pick<Issue, 'rule' | 'message' | 'hint' | 'wanted'> | undefined;

function siblingsOf({ root, path }: Context): string[] {
  const parent = shapeAt(root, path.slice(0, -1));
  return hasFields(parent) ? Object.keys(parent.fields) : [];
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
  const having = configuration.lines
    .flatMap(({ versions }) => versions)
    .filter((other) => shapeAt(configuration.shape(other), path));
  const later = having.find((other) => compareVersions(other, version) > 0);
  if (having.length === 0) return undefined;
  return {
    rule: 'key-not-in-version',
    message: `${formatPath(path)} does not exist in ${version}: ${later ? `it comes with ${later}` : `${having.at(-1)} is the last to have it`}.`,
    hint: later ? `Remove it, or use --version ${later} or later.` : 'Remove it.',
  };
}

function* homesOf(name: string, shape: Shape, path: PathStep[]): Generator<[PathStep[], Shape]> {
  if (typeof shape === 'object' && 'items' in shape) yield* homesOf(name, shape.items, [...path, 0]);
  if (!hasFields(shape)) return;
  for (const [key, child] of Object.entries(shape.fields)) {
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
  if (key.includes('.') && shapeAt(root, nested))
    return explain(nested, 'In a file, write each level as a key of its own.');

  const children = isMapping(value) ? Object.keys(value) : [];
  const known = (names: string[]): number => children.filter((child) => names.includes(child)).length;
  const score = ([home, shape]: [PathStep[], Shape]): number =>
    (hasFields(shape) ? known(Object.keys(shape.fields)) : 0) * 4 +
    home.filter((step) => parent.includes(step)).length * 2 -
    home.length;
  const [home] = [...homesOf(key.toLowerCase(), root, [])].sort((a, b) => score(b) - score(a));
  const fitsHome = home && hasFields(home[1]) && known(Object.keys(home[1].fields)) > 0;
  if (!fitsHome && known(siblingsOf(context)) * 2 > children.length) {
    return explain(parent, `Remove ${key}, and move what it holds up one level.`);
  }
  return home && explain(home[0], `Move it to ${formatPath(home[0])}.`);
}

/** Says why nothing reads a key, trying the surest explanations first. */
export function explainUnknownKey(
  configuration: Configuration,
  version: string,
  values: Values,
  path: PathStep[],
): Issue {
  const context = { configuration, version, root: configuration.shape(version), path, value: dig(values, ...path) };
  const explanation = moved(context) ??
    ofOtherVersion(context) ??
    misspelt(context, 1) ??
    misplaced(context) ??
    misspelt(context) ?? {
      rule: 'unknown-key',
      message: `Nothing reads ${formatPath(path)}.`,
      hint: 'Remove it. `cnistrap profiles schema` lists the keys that exist.',
    };
  return { ...explanation, path };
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
