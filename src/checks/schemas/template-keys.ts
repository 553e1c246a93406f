/** A values key that a chart's templates name. */
export interface KeyUse {
  children: Map<string, KeyUse>;
  /** `copied` goes into the manifest as YAML and `printed` as text; `whole` is any other use than as a condition. */
  use?: 'copied' | 'printed' | 'whole';
}

const ACTION = /\{\{-?\s*(?:\/\*.*?\*\/|(.*?))\s*-?\}\}/gs;
const REFERENCE = /(?<![\w)"])(?:\$\w*(?:\.\w+)*|(?:\.\w+)+|\.)/g;
/** A dot or a variable that stands for any of some keys. */
const BINDING =
  /^(?:with |(\$\w+) *:= *|range (\$\w+) := (?:tuple|list) )((?:[\s()|]|[$.][\w.]*|coalesce|default|dict|or)+)$/;
const INCLUDE = /(?:include|template) "([^"]+)" \(?([$.][\w.]*)/;
const FIRST_PARENTS = /^[^.]*\.Values\.((?:\w+\.)+)/;
const OPENS_BLOCK = /^(if|with|range|define|block)\b/;
const DEEPEST_INCLUDE = 8;

function actionsIn(template: string): string[] {
  return [...template.matchAll(ACTION)].flatMap(([, action]) => action ?? []);
}

/** With every way of naming a key written as `.a.b`, and other text left out. */
function normalised(action: string): string {
  return action
    .replace(/\(([$.][\w.]*)(?: \| default (?:dict|\(dict\)))?\)(?=\.)/g, '$1')
    .replace(
      /\bdig((?: "\w+")+) (?:"[^"]*"|\S+) \(?([$.][\w.]*)/g,
      (_, keys, of) => `${of}${keys.replace(/ "(\w+)"/g, '.$1')}`,
    )
    .replace(
      /\b(?:hasKey|index|get) ([$.][\w.]*)((?: "\w+")+)/g,
      (_, of, keys) => `${of}${keys.replace(/ "(\w+)"/g, '.$1')}`,
    )
    .replace(/(?<!(?:include|template|define) )"(?:[^"\\]|\\.)*"|\.AsMap/g, '')
    .replace(/\.\./g, '.');
}

/** Takes each `define` out of a template's actions. */
function withoutDefinitions(actions: string[], named: Map<string, string[]>): string[] {
  const bodies: string[][] = [[]];
  for (const action of actions) {
    const [name, current = []] = [/^define "([^"]+)"/.exec(action)?.[1], bodies.at(-1)];
    const ended = action === 'end' ? bodies.pop() : current;
    if (name) named.set(name, []);
    else if (action !== 'end' || ended === bodies.at(-1)) current.push(action);
    if (OPENS_BLOCK.test(action)) bodies.push(named.get(name ?? '') ?? current);
  }
  return bodies[0] ?? [];
}

function descend(from: KeyUse, steps: string): KeyUse {
  return (steps.match(/\w+/g) ?? []).reduce((parent, key) => {
    const child = parent.children.get(key) ?? { children: new Map() };
    parent.children.set(key, child);
    return child;
  }, from);
}

/** The keys that some Go templates read, following `with`, variables and `include`. */
export function keysInTemplates(templates: readonly string[]): KeyUse {
  const root: KeyUse = { children: new Map() };
  const named = new Map<string, string[]>();
  const walk = (actions: readonly string[], start: KeyUse[], depth: number): void => {
    const dots = [start];
    const variables = new Map<string, KeyUse[]>();
    const keysIn = (text = ''): KeyUse[] =>
      Array.from(text.matchAll(REFERENCE), ([reference]) => {
        const [, variable, steps = ''] = /^(\$\w*)?(.*)$/.exec(reference) ?? [];
        if (/\.Values\b/.test(steps)) return descend(root, steps.replace(/^.*?\.Values/, ''));
        return ((variable ? variables.get(variable) : dots.at(-1)) ?? []).map((key) => descend(key, steps));
      }).flat();
    for (const [index, written] of actions.entries()) {
      // A condition that only leads to a refusal may name a key that was removed.
      const action = written.startsWith('if ') && actions[index + 1]?.startsWith('fail ') ? 'if' : normalised(written);
      const [, variable, loopVariable = variable, bound] = BINDING.exec(action) ?? [];
      const [, name = '', argument] = INCLUDE.exec(action) ?? [];
      const passed = named.has(name) && depth < DEEPEST_INCLUDE ? keysIn(argument) : [];
      if (passed.length > 0) walk(named.get(name) ?? [], passed, depth + 1);
      const keys = keysIn(action.replace(/^(range )?[$\w, ]+:?=/, '').replace(/"[^"]*"/g, ''));
      for (const key of bound || /^(else )?if\b/.test(action) ? [] : keys.filter((each) => !passed.includes(each))) {
        const use = /^[$.][\w.]*( *\| *quote)?$/.test(action)
          ? 'printed'
          : /\btoYaml\b/.test(action) && !/\b(tpl|omit|merge)/.test(action)
            ? 'copied'
            : 'whole';
        if (key.use !== 'copied' && (use !== 'printed' || !key.use)) key.use = use;
      }
      if (loopVariable) variables.set(loopVariable, keys);
      if (action === 'end') dots.pop();
      else if (OPENS_BLOCK.test(action)) dots.push(action.startsWith('if') ? (dots.at(-1) ?? []) : bound ? keys : []);
    }
  };
  for (const body of templates.map((text) => withoutDefinitions(actionsIn(text), named))) walk(body, [], 0);
  for (const body of named.values()) walk(body, [], 1);
  return root;
}

/**
 * The paths, each ending in a dot, of the mappings in which a template is sure to look up a key: it fails when one is
 * null. With `isAlwaysRendered`, the condition that it opens with counts as met.
 */
export function mappingsNeeded(template: string, isAlwaysRendered: boolean): string[] {
  let [depth, sureDepth] = [0, Number(isAlwaysRendered)];
  return actionsIn(template).flatMap((action) => {
    if (depth === 1 && /^(end$|else\b)/.test(action)) sureDepth = 0;
    // `and` and `or` may stop after their first argument.
    const path = depth <= sureDepth ? FIRST_PARENTS.exec(action)?.[1] : undefined;
    depth += Number(OPENS_BLOCK.test(action)) - Number(action === 'end');
    return path ?? [];
  });
}
