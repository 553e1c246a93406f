import type { StatusResult } from '../model/install-result.ts';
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
  const unlisted = status.findings.filter(
    ({ message }) => !components.some(({ object }) => message.startsWith(`${object}: `)),
  );
  const problems = formatFindings({ findings: unlisted, notChecked: [] }, options).trimEnd();
  const lines = [
    `Network: ${outcome}`,
    ...table(summary),
    '',
    ...table(rows),
    ...(handOver?.owners.length ? ownerLines(handOver) : []),
  ];
  const hint = outcome === 'not-ready' ? ['', '`cnistrap doctor` explains why.'] : [];
  return `${[...lines, ...(problems ? ['', problems] : []), ...hint].join('\n')}\n`;
}
