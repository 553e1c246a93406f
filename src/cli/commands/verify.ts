import { toolVersion } from 'cnistrap:version';
import { ExitCode } from '../../common/errors.ts';
import { passes } from '../../common/verdicts.ts';
import { formatJson } from '../../report/report.ts';
import { formatVerification, formatVerificationJunit } from '../../report/verification.ts';
import { verify } from '../../workflows/verify.ts';
import { policyOf, probeOptions } from '../inputs/options.ts';
import { profileSource } from '../inputs/profiles.ts';
import { withCluster } from '../session.ts';
import type { Invocation } from '../specs/spec.ts';
import { print, styleOf } from '../terminal.ts';

export async function runVerify({ settings, format }: Invocation): Promise<ExitCode> {
  const profile = settings.profile ? await profileSource.load(settings.profile) : undefined;
  const options = { ...probeOptions(settings), profile, policy: policyOf(settings) };
  const verification = await withCluster(settings, (session) => verify(session, options));
  const ok = passes(verification);
  const style = { ...styleOf(process.stdout), toolVersion, command: 'verify' };
  if (format === 'json') await print(formatJson({ ok, ...verification }));
  else await print((format === 'junit' ? formatVerificationJunit : formatVerification)(verification, style));
  return ok ? ExitCode.done : ExitCode.refused;
}
