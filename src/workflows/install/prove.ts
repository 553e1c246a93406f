import { CnistrapError } from '../../common/errors.ts';
import { NO_TRAFFIC } from '../../diagnosis/traffic/verdict.ts';
import type { Draft, Problem, Profile } from '../../model/index.ts';
import type { Session } from '../api.ts';
import type { ProbeOptions } from '../probes.ts';
import { problemsOf, tryTraffic } from '../verify.ts';

/** With the time to remove the probes, an install gives up on them within 20 seconds. */
const START_MS = 13_000;

export interface Proof extends Draft {
  verified: boolean;
}

export const UNPROVEN: Proof = { findings: [], notChecked: [NO_TRAFFIC], verified: false };

function untested({ message, evidence }: Pick<Problem, 'message' | 'evidence'>): Problem {
  const hint =
    'Run `cnistrap verify` once that is fixed; --image names another busybox image. --no-verify skips the test.';
  return { rule: 'traffic-not-tested', message: `Traffic was not tested. ${message}`, hint, evidence };
}

/** Sends traffic. Unless a person asked for that, only a fault of the network fails the run. */
export async function prove(
  session: Session,
  options: ProbeOptions & { profile: Profile },
  isAsked: boolean,
): Promise<Proof> {
  try {
    const { obstacles, findings, notChecked, verified, checks } = await tryTraffic(
      session,
      isAsked ? options : { ...options, startMs: START_MS },
    );
    const [blamed, excused] = [true, false].map((wanted) =>
      obstacles.filter(({ ofNetwork }) => Boolean(isAsked || ofNetwork) === wanted),
    );
    return {
      findings: [...problemsOf(blamed ?? []), ...findings, ...(excused ?? []).map(untested)],
      notChecked: checks.length > 0 ? notChecked : [NO_TRAFFIC],
      verified,
    };
  } catch (error) {
    if (isAsked || !(error instanceof CnistrapError) || error.finding.rule === 'interrupted') throw error;
    return { ...UNPROVEN, findings: [untested(error.finding)] };
  }
}
