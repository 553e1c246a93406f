import { PRIVILEGED } from '../../bootstrap/pod-security.ts';
import { PART_NAMES } from '../../bootstrap/snapshot/parts.ts';
import { type Finding, joinVerdicts, type NotChecked, type Verdict } from '../../model/findings.ts';
import type { ReleaseName } from '../../model/helm.ts';
import { Kinds } from '../../model/kinds.ts';
import { hookEvents, type KubeObject } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { crdsChartName } from '../prepare/crds.ts';
import type { Deployment } from '../prepare/deployment.ts';
import type { Request, Tools } from '../prepare/request.ts';
import { type Prepared, prepare } from '../prepare.ts';

export interface ExportRequest extends Request {
  /** With every part unread when nothing is known of the cluster. */
  snapshot: Snapshot;
  /** The repository in which the host finds a chart that was read from this machine. */
  publishedAt?: string;
  includeSecrets: boolean;
  valuesSecret?: string;
  kubeconfigSecret?: string;
  clusterLabels?: Record<string, string>;
}

export interface Exported extends Verdict {
  /** Of no use unless the verdict passes. */
  objects: KubeObject[];
}

export interface Exportable extends Prepared {
  deployment: Deployment;
  /** The separate chart that holds the CRDs, where there is one. */
  crdsChart?: { name: string; version: string };
}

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

/** Whether an object is created when the chart is first installed. */
export function isInstalled(object: KubeObject): boolean {
  const events = hookEvents(object);
  return events.length === 0 || events.includes('pre-install') || events.includes('post-install');
}

/** The release's namespace, open to host-network pods. None for one that every cluster has. */
export function namespaceFor({ namespace }: ReleaseName): KubeObject | undefined {
  if (['default', 'kube-system', 'kube-public', 'kube-node-lease'].includes(namespace)) return undefined;

  return { ...Kinds.namespace, metadata: { name: namespace, labels: PRIVILEGED } };
}

export function userRendererFindings({ userRenderer }: Request, host: string): Finding[] {
  if (!userRenderer) return [];
  const message = `${host} cannot run --post-renderer, so its changes would be lost.`;
  const hint = 'Leave it out, or use `cnistrap export manifests`, which runs it here.';
  return [{ rule: 'export-post-renderer', severity: 'error', message, hint }];
}
