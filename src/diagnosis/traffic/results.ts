import type { CheckKind, TrafficCheck } from '../../model/index.ts';

export interface Server {
  node: string;
  address: string;
}

/** A client's report. A check that it should have made and says nothing of has failed. */
export function checksIn(
  report: string,
  [own, ...peers]: Server[],
  { service, dns }: { service: 'expected' | 'possible'; dns: boolean },
): TrafficCheck[] {
  if (!own) return [];
  const lines = report.split('\n').map((line) => line.split(' '));
  const check = (kind: CheckKind, name: string, server?: Server): TrafficCheck => {
    const [, , outcome, mtu, fate] =
      lines.find(([what, whom]) => what === name && whom === (server?.address ?? '-')) ?? [];
    return {
      kind,
      from: own.node,
      to: server?.node,
      outcome: outcome === 'passed' || outcome === 'skipped' ? outcome : 'failed',
      detail: mtu && `${mtu} bytes${fate ? `, ${fate}` : ''}`,
    };
  };
  const across = peers.flatMap((peer) => {
    const reach = check('cross-node', 'reach', peer);
    return reach.outcome === 'passed' ? [reach, check('full-size-packet', 'packet', peer)] : [reach];
  });
  const viaService = check('service', 'service');
  const excused = service === 'possible' && viaService.outcome === 'failed';
  return [
    check('same-node', 'reach', own),
    ...across,
    excused ? { ...viaService, outcome: 'skipped' } : viaService,
    dns ? check('dns', 'dns') : { kind: 'dns', from: own.node, outcome: 'skipped' },
  ];
}
