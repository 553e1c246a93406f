import { defines, isCrd, isCustomResource } from '../../manifests/objects.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { Finding } from '../../model/findings.ts';
import { versionOfChart } from '../../workflows/prepare/chart.ts';
import { crdsChartName } from '../../workflows/prepare/crds.ts';
import { overrideHint } from '../policy.ts';
import type { ProposedChange } from './change.ts';

/** Custom resources that nothing defines, and a new version whose CRDs are not at hand. */
export async function missingCrds(cluster: Cluster, change: ProposedChange): Promise<Finding[]> {
  const { entries, crds, plugin, chosen, survey } = change;
  const wanted = entries.flatMap((entry) => entry.wanted ?? []);
  const coming = [...crds, ...wanted.filter(isCrd)];
  const unknown = new Set<string>();
  for (const object of wanted.filter(isCustomResource)) {
    if (!coming.some((crd) => defines(crd, object)) && !(await cluster.resource(object))) unknown.add(object.kind);
  }

  const version = versionOfChart(chosen.chart);
  const crdsChart = crdsChartName(chosen, plugin);
  const hint = crdsChart
    ? `Name version ${version} of the chart ${crdsChart} with --crds-chart.`
    : 'Name the chart that holds them with --crds-chart, or apply them first.';
  if (unknown.size > 0) {
    return [
      {
        rule: 'crds-missing',
        severity: 'error',
        message: `Neither the cluster nor the chart has a CRD for ${[...unknown].join(', ')}.`,
        hint,
      },
    ];
  }
  const from = survey.running && versionOfChart(survey.running.stored.chart.metadata);
  if (!crdsChart || chosen.kept || crds.length > 0 || !from || from === version) return [];
  const message = `The CRDs of ${version} have to be applied before its chart, and they ship apart from it.`;
  return [
    {
      rule: 'crds-outdated',
      severity: 'error',
      message,
      hint: `${hint} If they are in place: ${overrideHint('crds-outdated')}`,
    },
  ];
}
