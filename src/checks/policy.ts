import { EVERY, stepsOf } from '../common/paths.ts';
import type { Finding } from '../model/findings.ts';
import type { Profile, Waiver } from '../model/profile.ts';

export interface RuleOptions {
  waivers?: Waiver[];
  allowPreview?: boolean;
}

function covers({ rule, path }: Waiver, finding: Finding): boolean {
  const steps = stepsOf(finding.path ?? '');
  return rule === finding.rule && stepsOf(path ?? '').every((step, index) => step === steps[index] || step === EVERY);
}

/** A waived finding stays in the report, with its reason, and no longer fails the run. */
export function applyWaivers(findings: Finding[], profile: Profile | undefined, rules: RuleOptions): Finding[] {
  const waivers = [...(rules.waivers ?? []), ...(profile?.waivers ?? [])];
  return findings.map((finding) => {
    const waiver = waivers.find((each) => covers(each, finding));
    return waiver ? { ...finding, waived: waiver.reason } : finding;
  });
}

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
