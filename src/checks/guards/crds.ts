import { isCrd } from '../../manifests/objects.ts';
import type { ChosenChart, Plugin, Problem } from '../../model/index.ts';
import type { Context } from '../context.ts';
import { crdsToWrite } from './writes.ts';

/** The name of upstream's chart of CRDs, for a version in which they ship apart. */
export function crdsChartName(
  { identity, version }: ChosenChart,
  { lifecycle }: Plugin,
  clusterCrds?: readonly string[],
): string | undefined {
  return identity.origin === 'upstream' && version ? lifecycle.charts.crdsChart?.(version, clusterCrds) : undefined;
}

/** Custom resources that nothing defines, and a new version whose CRDs are not available. */
export function missingCrds(context: Context): Problem[] {
  const { state } = context;
  const { plugin, chosen } = context.rendered;
  const unknown = state.live.unservedKinds;
  const [from, crdsChart] = [state.running?.version, crdsChartName(chosen, plugin, state.inventory.crds)];
  const hint = crdsChart
    ? `Name version ${chosen.version} of the chart ${crdsChart} with --crds-chart.`
    : 'Name the chart that holds them with --crds-chart, or apply them first.';
  if (unknown.length > 0)
    return [
      { rule: 'crds-missing', message: `Neither the cluster nor the chart has a CRD for ${unknown.join(', ')}.`, hint },
    ];
  if (!crdsChart || chosen.kept || crdsToWrite(context).length > 0 || !from || from === chosen.version) return [];
  const message = `The CRDs of ${chosen.version} have to be applied before its chart, and they ship apart from it.`;
  return [{ rule: 'crds-outdated', message, hint: `${hint.slice(0, -1)}, unless they are in place.` }];
}

export function crdModeChange(context: Context): Problem[] {
  const [{ inventory, apiVersions }, { plugin, objects, chosen, version }] = [context.state, context.rendered];
  const coming = [...crdsToWrite(context), ...objects.filter(isCrd)].map(({ metadata }) => metadata.name);
  return (
    plugin.lifecycle.guardCrds?.({
      existing: inventory.crds,
      coming,
      objects,
      chart: chosen.identity,
      version,
      apiVersions,
    }) ?? []
  );
}
