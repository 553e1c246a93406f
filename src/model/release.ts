import type { ChartMetadata, ReleaseName } from './helm.ts';
import type { ObjectRef } from './objects.ts';
import type { Values } from './values.ts';

/** One entry in a Helm release's history, as the labels of its Secret describe it. */
export interface Revision extends ReleaseName {
  number: number;
  /** Helm's word, such as `deployed`, `failed` or `pending-upgrade`. */
  status: string;
  /** When it was written, in milliseconds since the epoch. */
  writtenAt: number;
  labels: Record<string, string>;
  secret: ObjectRef;
}

export interface Release extends ReleaseName {
  /** Oldest first; never empty. */
  revisions: Revision[];
  latest: Revision;
}

interface StoredFile {
  name: string;
  /** Base64. */
  data: string | null;
}

/** What Helm keeps inside that Secret. */
export interface StoredRelease {
  name: string;
  info: { status: string; description?: string };
  chart: {
    metadata: ChartMetadata & { dependencies?: unknown[] };
    templates?: StoredFile[] | null;
    files?: StoredFile[] | null;
    values?: Values | null;
    schema?: string | null;
  };
  /** The values that the user supplied. */
  config?: Values;
  manifest?: string;
  hooks?: { manifest: string; events?: string[] }[];
}
