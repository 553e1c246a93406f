import type { Request } from '../../checks/context.ts';
import { badInput, CnistrapError, type ExitCode } from '../../common/errors.ts';
import type { InstallResult } from '../../model/index.ts';
import { formatInstall } from '../../report/install.ts';
import { table } from '../../report/text.ts';
import { writeValues } from '../../values/write.ts';
import { install, stopped } from '../../workflows/install.ts';
import { verify } from '../../workflows/verify.ts';
import { confirm } from '../confirm.ts';
import { writePrivate } from '../files.ts';
import { verifyOptions } from '../inputs/options.ts';
import { createTools, readRequest } from '../inputs/request.ts';
import { printResult } from '../results.ts';
import { withCluster } from '../session.ts';
import type { Invocation } from '../specs/spec.ts';
import { printAside, wantsColour } from '../terminal.ts';

async function run(mode: Request['mode'], { settings, args: [revision] }: Invocation): Promise<InstallResult> {
  if (!/^\d+$/.test(revision ?? '0'))
    throw badInput({
      rule: 'usage',
      message: `The revision ${JSON.stringify(revision)} is not a whole number.`,
      hint: '`helm history` lists them.',
    });
  const request = {
    ...(await readRequest(settings, mode)),
    revision: revision === undefined ? undefined : Number(revision),
  };
  const probes = settings.verify ? verifyOptions(settings) : undefined;
  if (probes && settings.noWait)
    throw badInput({
      rule: 'usage',
      message: '--verify needs the wait that --no-wait skips.',
      hint: 'Give one of them.',
    });
  const { writeValues: file, yes } = settings;

  return withCluster(
    settings,
    ({ cluster, runtime, target, profiles }) =>
      install(
        request,
        {
          wait: !settings.noWait,
          verify: probes && ((policy) => verify({ cluster, runtime, profiles, policy, ...probes })),
          saveValues: file ? (values) => writePrivate(file, writeValues(values), '--write-values') : undefined,
          confirmAdoption: (objects) =>
            confirm(
              ['No object is deleted or made again:', ...table(objects.map(({ action, object }) => [action, object]))],
              yes,
              runtime,
            ),
        },
        cluster,
        createTools(settings, runtime, target),
      ),
    { patient: true },
  );
}

export async function runInstall(mode: Request['mode'], invocation: Invocation): Promise<ExitCode> {
  const result = await run(mode, invocation).catch((error: unknown) => {
    if (error instanceof CnistrapError) return stopped(error);
    throw error;
  });
  if (result.ok || invocation.format === 'json') return printResult(result, invocation.format, formatInstall);
  printAside(formatInstall(result, { colour: wantsColour(process.stderr) }));
  return result.exitCode;
}
