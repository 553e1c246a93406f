import { ExitCode } from '../../common/errors.ts';
import { withoutCredentials, withoutSecrets } from '../../common/secrets.ts';
import { printable } from '../../common/text.ts';
import type { Profile } from '../../model/index.ts';
import { defaultPlugin } from '../../plugins/registry.ts';
import {
  describeConstraint,
  type ProfileSummary,
  profileValues,
  servedVersion,
  summarise,
  valuesSchema,
} from '../../release/profiles.ts';
import { formatJson, PASSED, toJson } from '../../report/report.ts';
import { table } from '../../report/text.ts';
import { writeValues } from '../../values/write.ts';
import { offlineFacts } from '../inputs/facts.ts';
import { namedChoices, policyOf } from '../inputs/options.ts';
import { profileSource } from '../inputs/profiles.ts';
import type { Invocation } from '../specs/spec.ts';
import { print } from '../terminal.ts';

function versionsIn({ versions }: ProfileSummary): string {
  const named = Object.entries(versions).filter(([, list]) => list.length > 0);
  return (
    named
      .map(([status, list]) => (status === 'served' ? list.join(', ') : `${status}: ${list.join(', ')}`))
      .join('; ') || 'any'
  );
}

async function printLines(lines: string[]): Promise<void> {
  await print(lines.map((line) => `${printable(withoutCredentials(line)).trimEnd()}\n`).join(''));
}

export async function runList({ format }: Invocation): Promise<ExitCode> {
  const profiles = profileSource.builtIn.map(summarise);
  const rows = [
    ['NAME', 'VERSIONS', 'DESCRIPTION'],
    ...profiles.map((each) => [each.name, versionsIn(each), each.description]),
  ];

  if (format === 'json') await print(formatJson({ ...PASSED, profiles }));
  else await printLines(table(rows, ''));
  return ExitCode.done;
}

function describe(profile: Profile, values: string): string[] {
  const summary = summarise(profile);
  const section = (title: string, lines: string[] = []): string[] =>
    lines.length > 0 ? ['', `${title}:`, ...lines.map((line) => `  ${line}`)] : [];
  const { chart, crdsChart, repo, release, namespace, operator, agent, targets, ready, families, facts } = profile;
  const source = { chart, crdsChart, repo, release, namespace };
  const linesOf = (part: Record<string, unknown>): string[] =>
    writeValues(part)
      .trimEnd()
      .split('\n')
      .filter((line) => line !== '{}');
  const listed = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  return [
    `${profile.name}: ${profile.description}`,
    `Plugin: ${profile.plugin}${profile.policyOnly ? ' (policy only)' : ''}`,
    `Versions: ${versionsIn(summary)}${summary.defaultVersion ? ` (default: ${summary.defaultVersion})` : ''}`,
    ...section('Chart', linesOf({ ...source, operator, agent, targets: listed(targets), ready: listed(ready) })),
    ...section('Default values', values === '{}\n' ? [] : values.trimEnd().split('\n')),
    ...section('Assumed of the cluster', linesOf({ ...facts })),
    ...section('Limits', [
      ...(families ? [`Pods have ${families.join(' and ')} addresses.`] : []),
      ...(profile.constraints ?? []).map((each) => `${describeConstraint(each)}. ${each.reason}`),
    ]),
    ...section(
      'Waivers',
      profile.waivers?.map(({ rule, path, reason }) => `${rule}${path ? ` at ${path}` : ''}: ${reason}`),
    ),
  ];
}

export async function runShow({ args: [name = ''], settings, format }: Invocation): Promise<ExitCode> {
  const profile = await profileSource.load(name);
  const version = servedVersion(profile, namedChoices(settings).version, policyOf(settings));
  const values = profileValues(profile, version, await offlineFacts(settings));
  if (format === 'values') await print(writeValues(values));
  else if (format === 'text') await printLines(describe(profile, writeValues(withoutSecrets(values))));
  else {
    const shown = { ...profile, defaults: withoutSecrets(profile.defaults), ...summarise(profile) };
    await print(withoutCredentials(formatJson({ ...PASSED, profile: shown })));
  }
  return ExitCode.done;
}

export async function runSchema({ args: [name], settings }: Invocation): Promise<ExitCode> {
  const profile = await profileSource.load(name ?? settings.profile ?? defaultPlugin.name);
  await print(
    toJson(valuesSchema(profile.plugin, servedVersion(profile, namedChoices(settings).version, policyOf(settings)))),
  );
  return ExitCode.done;
}
