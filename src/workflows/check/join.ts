import type { Finding, Verdict } from '../../model/findings.ts';
import { joinVerdicts } from '../../model/findings.ts';

/** Joins the two checks of one run. What both found is said once, with the file's position and the object. */
export function joinChecks(ofValues: Verdict, ofRendered: Verdict): Verdict {
  const twinIn = ({ findings }: Verdict, { rule, path }: Finding): Finding | undefined =>
    findings.find((other) => path !== undefined && other.rule === rule && other.path === path);
  const joined = ofValues.findings.map((finding) => {
    const twin = twinIn(ofRendered, finding);
    return twin
      ? { ...finding, object: twin.object, severity: twin.severity === 'error' ? twin.severity : finding.severity }
      : finding;
  });
  const isNew = ({ rule }: { rule: string }): boolean => !ofValues.notChecked.some((other) => other.rule === rule);
  return joinVerdicts(
    { findings: joined, notChecked: ofValues.notChecked },
    {
      findings: ofRendered.findings.filter((each) => !twinIn(ofValues, each)),
      notChecked: ofRendered.notChecked.filter((each) => each.flag && isNew(each)),
    },
  );
}
