import { familyOf } from '../../common/cidr.ts';
import type { CheckKind, TrafficCheck } from '../../model/index.ts';
import { linesOf } from '../probes/shell.ts';

/** A probe that answers, with its addresses in each family. */
export interface Server {
  node: string;
  addresses: string[];
  /** Of the Service that has this server alone behind it. */
  service: string[];
  nodeAddresses: string[];
}

export interface Expectations {
  /** The address of the API server's Service. */
  api?: string;
  /** Something is known to implement service addresses. */
  services: boolean;
  dns: boolean;
}

/** A client's report. A check that it should have made and says nothing of has failed. */
export function checksIn(
  report: string,
  [own, ...peers]: Server[],
  { api, services, dns }: Expectations,
): TrafficCheck[] {
  if (!own) return [];
  const lines = linesOf(report);
  const check = (kind: CheckKind, name: string, address: string, to?: string): TrafficCheck => {
    const [, , outcome, ...more] = lines.find(([what, whom]) => what === name && whom === address) ?? [];
    return {
      kind,
      from: own.node,
      to,
      family: address === '-' ? undefined : familyOf(address),
      outcome: outcome === 'passed' || outcome === 'skipped' ? outcome : 'failed',
      detail: more[0] === 'ping' ? PING_PASSES : more[0] && [`${more[0]} bytes`, ...more.slice(1)].join(', '),
    };
  };
  const across = peers.flatMap(({ node, addresses }) =>
    addresses.flatMap((address) => {
      const reach = check('cross-node', 'reach', address, node);
      return reach.outcome === 'passed' ? [reach, check('full-size-packet', 'packet', address, node)] : [reach];
    }),
  );
  const viaServices = [
    ...[own, ...peers].flatMap(({ node, service }) =>
      service.map((address) => check('service', 'service', address, node)),
    ),
    ...(api ? [check('api-server', 'api', api)] : []),
  ];
  const isExcused = !services && viaServices.every(({ outcome }) => outcome === 'failed');
  return [
    ...own.addresses.map((address) => check('same-node', 'reach', address, own.node)),
    ...across,
    ...viaServices.map((each): TrafficCheck => (isExcused ? { ...each, outcome: 'skipped' } : each)),
    ...own.nodeAddresses.map((address) => check('node-address', 'node', address, own.node)),
    dns ? check('dns', 'dns', '-') : { kind: 'dns', from: own.node, outcome: 'skipped' },
  ];
}

export const PING_PASSES = 'ping passes, TCP does not';
