import { namePassage } from '../checks/network/tunnels.ts';
import { groupBy } from '../common/collections.ts';
import { count, printable, someOf } from '../common/text.ts';
import type { PortTrial, Preflight } from '../model/index.ts';
import { countFindings, formatFindings, type TextStyle, table } from './text.ts';

function portRows(ports: readonly PortTrial[]): string[][] {
  return [...groupBy(ports, (port) => namePassage(port))].map(([name, trials]) => {
    const made = trials.filter(({ outcome }) => outcome !== 'unknown');
    const passed = made.filter(({ outcome }) => outcome === 'open' || outcome === 'arrives');
    return [name, made.length > 0 ? `${passed.length} of ${made.length} passed` : 'not checked'];
  });
}

export function formatPreflight(result: Preflight, options: TextStyle): string {
  const { ok, dataPath = '', nodes = [], totalNodes = 0, ports = [], underlayMtu, nodeCidrs = [], findings } = result;
  const rows = [
    ['Data path', dataPath],
    ['Node networks', nodeCidrs.join(', ')],
    ['Path MTU', String(underlayMtu ?? 'not known')],
    ...portRows(ports),
  ];
  const probed = [
    `Probed ${nodes.length} of ${count(totalNodes, 'node')}: ${printable(someOf(nodes, 6))}`,
    ...table(rows),
    '',
  ];
  const verdict = !ok
    ? 'Do not install yet'
    : nodes.length > 0
      ? 'The nodes can carry this network'
      : 'Nothing was measured';
  return [
    nodes.length > 0 && probed.join('\n'),
    formatFindings(result, options),
    `${verdict}: ${countFindings(findings)}.\n`,
  ]
    .filter(Boolean)
    .join('\n');
}
