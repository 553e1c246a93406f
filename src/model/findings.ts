export type Severity = 'error' | 'warning' | 'info';

export interface Finding {
  /** A stable name with an entry in the docs. */
  rule: string;
  severity: Severity;
  message: string;
  /** The next step. */
  hint: string;
  /** The values path, as in `a.b[0].c`; for a missing or defaulted value, the key to set. */
  path?: string;
  file?: string;
  line?: number;
  column?: number;
  /** `Kind/namespace/name`, or `Kind/name` outside any namespace. */
  object?: string;
  /** The text of `line`, with secrets hidden. */
  sourceLine?: string;
  /** Where a value that stands in no file came from, such as `--set` or a default. */
  origin?: string;
  wanted?: string;
  found?: string;
  /** What the cluster itself said: events, conditions, log lines. */
  evidence?: string[];
  /** The stated reason why this finding does not count. */
  waived?: string;
}

/** A rule that could not run, and what would let it. */
export interface NotChecked {
  rule: string;
  reason: string;
  flag?: string;
}

export interface Verdict {
  findings: Finding[];
  notChecked: NotChecked[];
}
