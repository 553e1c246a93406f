// A plugin's chart inside another one: its values, and all that is said of them, go under its name or alias.
import { dig } from '../common/data.ts';
import { formatPath, stepsOf } from '../common/paths.ts';
import { fileText } from '../manifests/charts.ts';
import type { Chart, Draft, PathStep, Problem, Schema, Subchart, Values } from '../model/index.ts';
import { pluginOfChart } from '../plugins/registry.ts';
import { layerOf, mergeLayers, overDefaults } from '../values/layers.ts';
import { readValues } from '../values/read.ts';
import { schemaAt } from '../values/schema.ts';

export function ownDefaults({ name, files }: Chart): Values {
  return readValues(`the values.yaml of ${name}`, fileText(files, 'values.yaml')).values;
}

/** What Helm lays under the user's values: each subchart's defaults, and the chart's own over them. */
export function wholeDefaults(chart: Chart, own = ownDefaults(chart)): Values {
  const inner = (chart.subcharts ?? []).map(({ key, chart: each }) => layerOf(key, { [key]: wholeDefaults(each) }));
  return inner.length > 0 ? mergeLayers([...inner, layerOf(chart.name, own)]) : own;
}

/** The subchart that is a known plugin's and is switched on. */
export function pluginSubchart(chart: Chart, given: Values): Subchart | undefined {
  const candidates = pluginOfChart(chart) ? [] : (chart.subcharts ?? []).filter((each) => pluginOfChart(each.chart));
  const values = candidates.length > 0 ? overDefaults(wholeDefaults(chart), given) : {};
  return candidates.find(
    ({ switches }) =>
      switches.map((path) => dig(values, ...stepsOf(path))).find((value) => typeof value === 'boolean') !== false,
  );
}

export function under(key: string, path: string): string {
  return formatPath([key, ...stepsOf(path)]);
}

/** Whether one of the parent's own templates reads a path of its values. */
export function parentReads({ files }: Chart, path: readonly PathStep[]): boolean {
  return [...files.keys()].some(
    (file) => file.startsWith('templates/') && fileText(files, file).includes(`.Values.${path.join('.')}`),
  );
}

const PATH_IN_TEXT = /(?<![\w./[\]-])[a-zA-Z]\w*(?:\[\d+\]|\.[a-zA-Z]\w*)*/g;

/** Respells the subchart's paths in findings. Unless `isAll`, a path is the subchart's only if its schema has it. */
export function underSubchart(draft: Draft, key: string, schema: Schema, isAll = false): Draft {
  const isKnown = (path: string): boolean =>
    schemaAt(schema, stepsOf(path).slice(0, 2)) !== undefined && !path.startsWith(`${key}.${key}.`);
  const respelled = (problem: Problem): Problem => {
    const { path, message, hint } = problem;
    const isOwn = path && (isAll || isKnown(path));
    // A plain word is too likely to be English.
    const respell = (text: string): string =>
      text.replace(PATH_IN_TEXT, (word) =>
        /.[A-Z.]/.test(word) && (isKnown(word) || (isOwn && word === path)) ? under(key, word) : word,
      );
    return { ...problem, path: isOwn ? under(key, path) : path, message: respell(message), hint: respell(hint) };
  };
  return { ...draft, findings: draft.findings.map(respelled) };
}
