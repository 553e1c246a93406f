import { dirname, join } from 'node:path';
import { badInput, refusal } from '../../common/errors.ts';
import { isCrd } from '../../manifests/objects.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Chart, ReleaseName } from '../../model/helm.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import { type ChosenChart, meetsVersion, versionOfChart } from './chart.ts';
import type { Request, Tools } from './request.ts';

/** The name of upstream's chart of CRDs, for a version in which they ship apart. */
export function crdsChartName({ chart, identity }: ChosenChart, { lifecycle }: Plugin): string | undefined {
  const version = identity.origin === 'upstream' ? versionOfChart(chart) : undefined;
  return version && lifecycle.charts.crdsChart?.(version);
}

/** The CRD chart that lies beside the main chart: in its folder, its repository or its registry. */
function siblingOf(
  { chart, identity }: ChosenChart,
  request: Request,
  name: string,
  tools: Tools,
): { ref: string; repo?: string } | undefined {
  if (chart.local) {
    const candidates = [`${name}-${chart.version}.tgz`, `${name}-${chart.version}`, name];
    const ref = tools.findFile(candidates.map((file) => join(dirname(chart.local ?? ''), file)));
    return ref ? { ref } : undefined;
  }
  // The identity's addresses have lost their credentials.
  const ref = request.chart?.includes('/') ? request.chart : (identity.ref ?? '');
  return {
    ref: ref.replace(new RegExp(`${chart.name}(?=[^/]*$)`), name),
    repo: identity.repo && (request.repo ?? identity.repo),
  };
}

async function crdsChartFor(
  chosen: ChosenChart,
  plugin: Plugin,
  request: Request,
  tools: Tools,
): Promise<Chart | undefined> {
  const version = versionOfChart(chosen.chart);
  const named = request.crdsChart ?? request.profile?.crdsChart;
  const needed = crdsChartName(chosen, plugin);
  if (!named && (!needed || chosen.kept)) return undefined;

  const repo = named && !/[/\\]|\.tgz$/.test(named) ? (request.repo ?? request.profile?.repo) : undefined;
  const source = named ? { ref: named, repo } : siblingOf(chosen, request, needed ?? '', tools);
  if (!source) return undefined;
  const chart = await tools.helm.fetch({ ...source, version: version ?? request.version });
  if (!version || !needed || meetsVersion(chart.appVersion ?? chart.version, version)) return chart;
  const message = `The CRD chart is ${chart.appVersion ?? chart.version}, but the chart is ${version}.`;
  throw badInput({ rule: 'crds-missing', message, hint: `Give --crds-chart version ${version} of ${needed}.` });
}

/** The CRDs of a separate chart. They are applied outside any release, so that no Helm action can delete them. */
export async function separateCrds(
  chosen: ChosenChart,
  plugin: Plugin,
  name: ReleaseName,
  request: Request,
  tools: Tools,
): Promise<{ chart: Chart; crds: KubeObject[] } | undefined> {
  const chart = await crdsChartFor(chosen, plugin, request, tools);
  if (!chart) return undefined;
  const values = { text: '{}', flags: [], hideSecrets: (text: string): string => text };
  const { crds, manifests } = await tools.helm.render({ ...name, chart, values });
  const found = readObjects(crds + manifests, `the chart ${chart.name}`).filter(isCrd);
  if (found.length > 0) return { chart, crds: found };
  throw refusal({
    rule: 'crds-missing',
    message: `The chart ${chart.name} holds no CRD.`,
    hint: 'Check --crds-chart.',
  });
}
