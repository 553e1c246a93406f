import type { StatusResult } from '../model/index.ts';
import { ownerLines } from './install.ts';
import { formatFindings, table } from './text.ts';

export function formatStatus(status: StatusResult, options: { colour: boolean }): string {
  const { release, handOver, components, outcome } = status;
  const pause = handOver?.paused ? `; operator paused since ${handOver.paused.since}` : '';
  const summary = [
    ['Release', `${release.name} in namespace ${release.namespace}, revision ${release.revision}, ${release.status}`],
    ['Chart', `${release.chart} ${release.chartVersion}`],
    ['Plugin', `${status.plugin}${status.version ? ` ${status.version}` : ''}, profile ${status.profile}`],
    ['Kubernetes', status.kubernetesVersion],
    ['Hand-over', handOver ? `${handOver.state}, by cnistrap ${handOver.toolVersion}${pause}` : 'no record'],
  ];
  const rows = components.map(({ ready, optional, object, state }) => [
    ready ? 'ok' : optional ? 'optional' : 'WAITING',
    object,
    state,
  ]);
  // A finding about a component would repeat its row.
  const unlisted = status.findings.filter(({ rule }) => rule !== 'optional-not-ready' && rule !== 'not-ready');
  const problems = formatFindings({ findings: unlisted, notChecked: [] }, options).trimEnd();
  const lines = [
    `Network: ${outcome}`,
    ...table(summary),
    '',
    ...table(rows),
    ...(handOver?.owners.length ? ownerLines(handOver) : []),
  ];
  const isUnfinished = release.status !== 'deployed' || handOver?.state === 'uninstalling';
  const next = isUnfinished
    ? 'Run the command that was interrupted again; `cnistrap doctor` says more.'
    : '`cnistrap doctor` explains why.';
  const hint = outcome === 'not-ready' ? ['', next] : [];
  return `${[...lines, ...(problems ? ['', problems] : []), ...hint].join('\n')}\n`;
}
