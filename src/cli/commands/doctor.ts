import { toolVersion } from 'cnistrap:version';
import { ExitCode } from '../../common/errors.ts';
import { passes } from '../../common/verdicts.ts';
import { formatReport } from '../../report/formats.ts';
import { formatDiagnosis } from '../../report/text.ts';
import { type DiagnoseRequest, examine, probeCluster } from '../../workflows/diagnose.ts';
import { writePrivate } from '../files.ts';
import { policyOf, probeOptions } from '../inputs/options.ts';
import { profileSource } from '../inputs/profiles.ts';
import { withCluster } from '../session.ts';
import type { Invocation } from '../specs/spec.ts';
import { print, styleOf } from '../terminal.ts';

export async function runDoctor({ settings, format }: Invocation): Promise<ExitCode> {
  const { namespace, bundle, strict } = settings;
  const profile = settings.profile ? await profileSource.load(settings.profile) : undefined;
  const probes = { ...probeOptions(settings), profile };
  const verdict = await withCluster(settings, async (session) => {
    const { cluster, runtime } = session;
    const probe: DiagnoseRequest['probe'] = settings.probe
      ? (...found) => probeCluster(session, probes, ...found)
      : undefined;
    const examined = await examine({ cluster, runtime, profile, namespace, probe, policy: policyOf(settings) });
    if (bundle) {
      const { supportBundle } = await import('../../workflows/diagnose/bundle.ts');
      writePrivate(
        bundle,
        await supportBundle({ cluster, runtime }, examined, await cluster.awaitServer()),
        '--bundle',
      );
      runtime.progress.done(`Wrote ${bundle}`);
    }
    return examined.verdict;
  });
  const ok = passes(verdict, strict);
  const options = { ...styleOf(process.stdout), toolVersion, command: 'doctor', strict };
  await print(
    format === 'text' ? formatDiagnosis(verdict, options) : formatReport(format, { ok, ...verdict }, options),
  );
  return ok ? ExitCode.done : ExitCode.refused;
}
