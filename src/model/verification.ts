import type { Verdict } from './findings.ts';

export type CheckKind = 'same-node' | 'cross-node' | 'full-size-packet' | 'service' | 'dns';

export interface TrafficCheck {
  kind: CheckKind;
  /** Node names. */
  from: string;
  to?: string;
  outcome: 'passed' | 'failed' | 'skipped';
  detail?: string;
}

export interface Verification extends Verdict {
  /** The nodes that were probed, and how many the cluster has. */
  nodes: string[];
  totalNodes: number;
  checks: TrafficCheck[];
}
