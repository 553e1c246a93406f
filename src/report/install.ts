import { printable } from '../common/text.ts';
import type { HandOver, InstallResult } from '../model/index.ts';
import { formatFindings, table } from './text.ts';

const HEADLINES = {
  ready: 'The network is ready.',
  'awaiting-nodes': 'Installed. The cluster has no nodes yet: the network starts when they join.',
  installed: 'Helm has finished. The network was not waited for.',
  refused: 'Refused. Nothing was changed.',
  failed: 'Failed. Nothing was undone.',
  'timed-out': 'Timed out. Nothing was undone.',
};

export function ownerLines({ owners }: HandOver): string[] {
  return ['', 'Who owns what:', ...owners.map(({ owner, owns }) => printable(`  ${owner} owns ${owns}.`))];
}

function nextSteps({ outcome, handOver, helmUpgrade }: InstallResult): string[] {
  const steps = [
    outcome === 'ready'
      ? ['cnistrap verify', 'prove that traffic flows']
      : ['cnistrap status --wait', 'wait for the network'],
    handOver?.paused
      ? ['cnistrap resume', 'start the paused operator']
      : ['cnistrap upgrade', 'change values or version, under the guards'],
  ];
  const warning = 'A plain `helm upgrade` has to keep the values that were chosen here, or the network can be lost:';
  const bundled =
    handOver?.chart.origin === 'bundled' ? `: charts/${handOver.chart.name} in cnistrap's source or package` : '';
  const placeholder = helmUpgrade?.includes(' CHART ')
    ? [printable(`  CHART is the chart's folder or archive${bundled}.`)]
    : [];
  return ['', 'Next:', ...table(steps), '', warning, `  ${printable(helmUpgrade ?? '')}`, ...placeholder];
}

export function formatInstall(result: InstallResult, options: { colour: boolean }): string {
  const { ok, outcome, handOver, findings } = result;
  // What could not be checked matters in `plan`, before the install; here the outcome speaks for it.
  const problems = formatFindings({ findings, notChecked: [] }, options);
  const lines = [HEADLINES[outcome], ...(ok && handOver ? [...ownerLines(handOver), ...nextSteps(result)] : [])];
  return `${problems ? `${problems.trimEnd()}\n\n` : ''}${lines.join('\n')}\n`;
}
