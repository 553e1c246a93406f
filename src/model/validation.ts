import type { Verdict } from './findings.ts';

/** One installation, or one set of values. */
export interface Checked {
  name: string;
  ok: boolean;
  /** Absent for values that come from flags alone. */
  file?: string;
  line?: number;
  form: string;
  /** The overlay, values file or generated name that tells it from others in its file. */
  via?: string;
  /** Absent, like the rest, when the values could not be read. */
  plugin?: string;
  profile?: string;
  version?: string;
  /** Nothing states the version, so the usual one stands in. */
  isVersionAssumed?: boolean;
  /** Some of its values are not known: a variable, a template or a layer that cannot be read. */
  isPartial?: boolean;
  /** Where pods get their addresses; given when one set was checked, and passed. */
  podRanges?: string[];
}

/** How many files of the named folders have no part in an installation. */
export interface PassedOver {
  unrelated: number;
  encrypted: number;
  snapshots: number;
  excluded: number;
}

export interface Validation extends Verdict {
  ok: boolean;
  checked: Checked[];
  passedOver?: PassedOver;
}
