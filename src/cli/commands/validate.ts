import { toolVersion } from 'cnistrap:version';
import { existsSync } from 'node:fs';
import { memoized } from '../../common/collections.ts';
import { badInput, ExitCode } from '../../common/errors.ts';
import { count, printable } from '../../common/text.ts';
import { formatReport } from '../../report/formats.ts';
import { countFindings } from '../../report/text.ts';
import type { ValuesLayer } from '../../values/layers.ts';
import { type ValidateOptions, type Validation, type ValuesSet, validate } from '../../workflows/validate.ts';
import { STDIN } from '../files.ts';
import { offlineFacts } from '../inputs/facts.ts';
import { valuesFilesIn } from '../inputs/folders.ts';
import { namedChoices, policyOf } from '../inputs/options.ts';
import { profileSource } from '../inputs/profiles.ts';
import { readFileLayers, readFlagLayers, readValuesFile } from '../inputs/values.ts';
import type { Settings } from '../settings/table.ts';
import type { Invocation } from '../specs/spec.ts';
import { print, wantsColour } from '../terminal.ts';

/** Each PATH goes over the `-f` files and under the `--set` family. */
function setsOf(paths: string[], settings: Settings): ValuesSet[] {
  const nameOf = (path: string): string => (path === STDIN ? 'stdin' : path);
  let shared: { under: ValuesLayer[]; over: ValuesLayer[] } | undefined;
  const sharedLayers = (): NonNullable<typeof shared> =>
    (shared ??= { under: readFileLayers(settings), over: readFlagLayers(settings) });
  const setOf = (name: string, files: string[]): ValuesSet => ({
    name,
    read() {
      const { under, over } = sharedLayers();
      const layers = [...under, ...files.map(readValuesFile), ...over];
      return { layers, policy: policyOf(settings, layers), ...namedChoices(settings, layers) };
    },
  });
  if (paths.length === 0) return [setOf(settings.values?.map(nameOf).at(-1) ?? 'the values', [])];
  // A fault in what all the sets share is said once.
  sharedLayers();
  return valuesFilesIn(paths).map((path) => setOf(nameOf(path), [path]));
}

function summaryOf({ ok, checked, findings }: Validation): string {
  const [only] = checked;
  const failed = checked.filter((each) => !each.ok).length;
  const outcome = `${ok ? 'Passed' : 'Failed'}: ${countFindings(findings)}`;
  if (!only || checked.length > 1) return `${outcome}; ${count(checked.length, 'file')} checked, ${failed} failed.`;
  const against = [
    only.profile && `Profile ${only.profile}`,
    only.version,
    only.podRanges?.length && `pod range ${only.podRanges.join(' and ')}`,
  ];
  return `${outcome}.${only.profile ? ` ${against.filter(Boolean).join(', ')}.` : ''}`;
}

export async function runValidate({ args, settings, format }: Invocation): Promise<ExitCode> {
  const { values, set, setString, setJson, setFile, profile, strict, noProfileDefaults, sources } = settings;
  // A settings file names its chart for `install`, and must not make a check in CI reach for the network.
  const chart =
    sources?.chart && settings.chart !== 'bundled' && !existsSync(settings.chart ?? '') ? undefined : settings.chart;
  if (args.length === 0 && !(values ?? set ?? setString ?? setJson ?? setFile ?? profile ?? chart)) {
    const message = 'There is nothing to check.';
    throw badInput({ rule: 'usage', message, hint: 'Give a file, a folder or -, or use -f.' });
  }
  const profiles = { ...profileSource, load: memoized(profileSource.load) };
  if (profile) await profiles.load(profile);
  policyOf(settings);
  const facts = await offlineFacts(settings);
  const run = (withChart?: ValidateOptions['withChart']): Promise<Validation> =>
    validate(setsOf(args, settings), { profiles, facts, noProfileDefaults, withChart });
  const result = await (chart ? (await import('../inputs/chart-check.ts')).withChartCheck(settings, run) : run());
  const reason = `the chart of ${sources?.chart} was not fetched`;
  if (settings.chart && !chart) result.notChecked.push({ rule: 'chart-schema', reason, flag: '--chart' });

  const subjects = result.checked.map(({ name }) => name);
  const report = formatReport(format, result, {
    colour: wantsColour(process.stdout),
    toolVersion,
    command: 'validate',
    strict,
    subjects,
  });
  const isForPeople = format === 'text' || format === 'github';
  await print(
    isForPeople ? `${report}${report && format === 'text' ? '\n' : ''}${printable(summaryOf(result))}\n` : report,
  );
  if (result.checked.some((each) => !each.profile)) return ExitCode.badInput;
  return result.ok ? ExitCode.done : ExitCode.refused;
}
