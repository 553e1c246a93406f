// Lists the keys that some unpacked versions of one chart read, in the notation of src/profiles/shapes/outline.ts:
//   node scripts/outline-chart-keys.mjs OLDEST_FOLDER ... NEWEST_FOLDER
// values.yaml alone is too short a list, so the templates and the chart's own schema are searched too.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

const MARKS = { boolean: '?', integer: '#', string: '$', array: '[]' };
const REFERENCE = /(hasKey |(?:dig((?: "[\w-]+")+) \S+ ))?\(*\$?\w*\.Values((?:\)?\.\w+)*)(?: "([\w-]+)")?/g;
const root = { children: new Map(), versions: new Set(), marks: new Set() };

function note(path, version) {
  return path.reduce((parent, key) => {
    if (!parent.children.has(key))
      parent.children.set(key, { children: new Map(), versions: new Set(), marks: new Set() });
    parent.children.get(key).versions.add(version);
    return parent.children.get(key);
  }, root);
}

function noteDefaults(value, schema, path, version) {
  const node = note(path, version);
  const types = [schema?.type ?? []].flat().filter((type) => type !== 'null');
  node.marks.add((types.length === 1 && MARKS[types[0]]) || '');
  if (value?.constructor !== Object) return;
  if (Object.keys(value).length === 0) node.open = true;
  for (const [key, child] of Object.entries(value))
    noteDefaults(child, schema?.properties?.[key], [...path, key], version);
}

function noteAction(action, version) {
  for (const [, use = '', dug = '', dotted, key] of action.matchAll(REFERENCE)) {
    const path = (dotted.match(/\w+/g) ?? []).filter((step) => step !== 'AsMap');
    const node = note([...path, ...(dug.match(/[\w-]+/g) ?? []), ...(use === 'hasKey ' && key ? [key] : [])], version);
    // A mapping that a template takes whole may have any key.
    if (node !== root && use !== 'hasKey ' && !/^\W*(else )?if /.test(action)) node.open = true;
  }
}

const versions = process.argv.slice(2).map((folder) => {
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const { version } = parse(read('Chart.yaml'));
  noteDefaults(parse(read('values.yaml')), JSON.parse(read('values.schema.json')), [], version);
  for (const file of readdirSync(folder, { recursive: true })) {
    // validate.yaml names removed keys only to refuse them.
    if (!/^(templates|files)\/.*\.\w+$/.test(file) || file.endsWith('validate.yaml')) continue;
    for (const action of read(file).match(/\{\{.*?\}\}/gs) ?? []) noteAction(action, version);
  }
  return version;
});

function outline(parent) {
  const entries = [...parent.children]
    .sort(([a], [b]) => a.localeCompare(b, 'en'))
    .map(([key, node]) => {
      const span = (each) => [
        versions.findIndex((version) => each.versions.has(version)),
        versions.findLastIndex((version) => each.versions.has(version)),
      ];
      const [[first, last], [from, to]] = [span(node), parent === root ? [0, versions.length - 1] : span(parent)];
      const when =
        first === from && last === to
          ? ''
          : `@${first === from ? '' : versions[first]}-${last === to ? '' : versions[last + 1]}`;
      if (node.children.size > 0 && !node.open) return `${key}${when}{${outline(node)}}`;
      return `${key}${when}${node.marks.size === 1 ? [...node.marks][0] : ''}`;
    });
  return entries.join(' ');
}

console.log(
  outline(root)
    .replace(/(.{1,116})(?: |$)/g, '$1\n')
    .trimEnd(),
);
