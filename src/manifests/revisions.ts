import type { KubeObject, Release, Revision, StoredRelease } from '../model/index.ts';
import { refOf } from './objects.ts';

export function isPending({ status }: Revision): boolean {
  return status.startsWith('pending-');
}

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

export const COMPANION = { 'cnistrap/companion': 'true' };

export function isCompanion({ labels }: Revision): boolean {
  return labels['cnistrap/companion'] === COMPANION['cnistrap/companion'];
}

/** On revisions that `adopt` copied to a new release name: the name that they had. */
export const MOVED_FROM = 'cnistrap/moved-from';

export function revisionIn(secret: KubeObject): Revision {
  const { labels = {}, namespace = '', creationTimestamp = '' } = secret.metadata;
  return {
    release: labels.name ?? '',
    namespace,
    number: Number(labels.version),
    status: labels.status ?? 'unknown',
    createdAt: Date.parse(creationTimestamp),
    writtenAt: Number(labels.modifiedAt) * 1000 || Date.parse(creationTimestamp),
    labels,
    secret: refOf(secret),
    uid: secret.metadata.uid,
  };
}

/** The revision that Helm takes to be in the cluster: the last that was deployed, else the last that was tried. */
export function currentRevision({ revisions, latest }: Release): Revision {
  return revisions.findLast(({ status }) => status === 'deployed') ?? latest;
}

/** Helm stores a release's chart, but not the charts inside it. */
export function isWhole({ chart, manifest = '' }: StoredRelease): boolean {
  return !chart.metadata.dependencies?.length && !/^# Source: [^/\n]+\/charts\//m.test(manifest);
}

/** Whether cnistrap made this revision or one before it. */
export function descendsFromOurs({ labels }: Revision): boolean {
  return 'cnistrap/revision' in labels;
}
