import type { Finding } from '../../model/findings.ts';

/** The guards that `--allow` lifts. The rest stop a run that could only fail. */
export const OVERRIDABLE = [
  'pool-removed',
  'pool-changed',
  'setting-fixed',
  'network-removed',
  'crd-removed',
  'crds-outdated',
  'values-dropped',
  'manual-edit',
  'release-pending',
  'managed-elsewhere',
];

export function withOverrides(findings: readonly Finding[], allow: readonly string[]): Finding[] {
  return findings.map((each) =>
    allow.includes(each.rule) ? { ...each, waived: `allowed with --allow ${each.rule}` } : each,
  );
}

export function overrideHint(rule: string): string {
  return `To go ahead regardless, add --allow ${rule}.`;
}
