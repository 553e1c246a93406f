import { joinVerdicts } from '../common/verdicts.ts';
import { PART_NAMES } from '../kube/snapshot/parts.ts';
import type { NotChecked, Verdict } from '../model/findings.ts';
import type { Exportable, ExportRequest } from '../release/exports/shared.ts';
import { crdsChartName } from './prepare/crds.ts';
import type { Tools } from './prepare/request.ts';
import { prepare } from './prepare.ts';

/** With no snapshot, one line stands for all the rules that look at the cluster's objects. */
function notCheckedFor({ snapshot }: ExportRequest, { notChecked }: Verdict): NotChecked[] {
  if (snapshot.unread.length < PART_NAMES.length) return notChecked;
  const blind = new Set(notChecked.filter(({ reason }) => reason.endsWith('could be read.')).map(({ rule }) => rule));
  const reason = "the cluster's nodes, webhooks and other plugins are not known";
  return [
    ...notChecked.filter(({ rule }) => !blind.has(rule)),
    { rule: 'pod-unschedulable', reason, flag: '--cluster' },
  ];
}

/** Checks and renders as `install` does, with no cluster. Gives only the verdict when nothing could be rendered. */
export async function prepareExport(request: ExportRequest, tools: Tools): Promise<Exportable | Verdict> {
  // An export must not depend on this machine's Helm, so hooks are patched as under Helm 4.
  const prepared = await prepare({ ...request, helmMajor: 4 }, { snapshot: request.snapshot }, tools);
  const { deployment } = prepared;
  if (!deployment) return joinVerdicts(prepared);

  const { chosen, patched } = deployment;
  const name = crdsChartName(chosen, patched.plugin);
  const crdsChart = deployment.crdsChart ?? (name ? { name, version: chosen.chart.version } : undefined);
  return { ...prepared, notChecked: notCheckedFor(request, prepared), deployment, crdsChart };
}
