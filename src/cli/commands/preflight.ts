import { toolVersion } from 'cnistrap:version';
import { ExitCode } from '../../common/errors.ts';
import { formatReport } from '../../report/formats.ts';
import { formatPreflight } from '../../report/preflight.ts';
import { preflight } from '../../workflows/preflight.ts';
import { probeOptions } from '../inputs/options.ts';
import { createTools, readRequest } from '../inputs/request.ts';
import { withCluster } from '../session.ts';
import type { Invocation } from '../specs/spec.ts';
import { print, styleOf } from '../terminal.ts';

export async function runPreflight({ settings, format }: Invocation): Promise<ExitCode> {
  const [request, probes] = [await readRequest(settings), probeOptions(settings)];
  const result = await withCluster(settings, (session) =>
    preflight(request, probes, session, createTools(settings, session.runtime, session.target)),
  );
  const style = { ...styleOf(process.stdout), toolVersion, command: 'preflight', strict: settings.strict };
  await print(format === 'text' ? formatPreflight(result, style) : formatReport(format, result, style));
  return result.ok ? ExitCode.done : ExitCode.refused;
}
