import type { Revision } from '../../model/release.ts';

/** What cnistrap notes on each revision that it makes. */
export interface RevisionNote {
  /** Of everything that went into it; equal fingerprints mean that there is nothing to do. */
  fingerprint: string;
  chartDigest: string;
  rollbackTo?: number;
}

export function labelsFor(
  number: number,
  { fingerprint, chartDigest, rollbackTo }: RevisionNote,
): Record<string, string> {
  return {
    'cnistrap/revision': String(number),
    'cnistrap/fingerprint': fingerprint,
    'cnistrap/chart': chartDigest,
    'cnistrap/rollback-to': String(rollbackTo ?? 0),
  };
}

/** Helm copies labels on to later revisions, whoever makes them, so ours count only where the number matches. */
export function noteOn({ number, labels }: Revision): RevisionNote | undefined {
  if (labels['cnistrap/revision'] !== String(number)) return undefined;
  return {
    fingerprint: labels['cnistrap/fingerprint'] ?? '',
    chartDigest: labels['cnistrap/chart'] ?? '',
    rollbackTo: Number(labels['cnistrap/rollback-to']) || undefined,
  };
}

/** On revisions that `adopt` copied to a new release name: the name that they had. */
export const MOVED_FROM = 'cnistrap/moved-from';
