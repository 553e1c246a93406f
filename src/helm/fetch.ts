import { copyFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { badInput } from '../common/errors.ts';
import { withoutCredentials } from '../common/secrets.ts';
import type { Chart, ChartSource } from '../model/index.ts';
import { describeChart, readArchive, readFolder, writeChart } from './chart-files.ts';
import { type HelmProcess, helmFailure, runHelm, shortened } from './process.ts';

const LOOPBACK_REGISTRY = /^oci:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/]/;

function noChart(ref: string, reason: string): Error {
  return badInput({
    rule: 'chart-unreadable',
    message: `The chart ${withoutCredentials(ref)} cannot be read: ${shortened(reason)}`,
    hint: 'Name a chart folder, a .tgz archive, repository/name, an oci:// address, or a name with --repo.',
  });
}

async function pull(
  helm: HelmProcess,
  { ref, repo, version }: { ref: string; repo?: string; version?: string },
  folder: string,
): Promise<void> {
  const flags = [
    `--destination=${folder}`,
    ...(repo ? [`--repo=${repo}`] : []),
    ...(version ? [`--version=${version}`] : []),
  ];
  let { error } = await runHelm(helm, ['pull', ...flags, '--', ref]);
  // As with container runtimes, a registry on this machine may do without TLS.
  if (error?.includes('HTTP response to HTTPS client') && LOOPBACK_REGISTRY.test(ref)) {
    ({ error } = await runHelm(helm, ['pull', ...flags, '--plain-http', '--', ref]));
  }
  if (!error) return;
  if (/not found|non-absolute URLs|no chart (name|version) found/.test(error)) throw noChart(ref, error);
  throw helmFailure(`fetch the chart ${withoutCredentials(ref)}`, error);
}

/** Puts one copy of a chart into the empty `folder`. */
export async function fetchChart(helm: HelmProcess, source: ChartSource, folder: string): Promise<Chart> {
  if ('files' in source) {
    writeChart(source.files, folder);
    return describeChart(source.files, folder, 'of the release');
  }
  const { ref, repo } = source;
  const local = repo || ref.includes('://') ? undefined : statSync(ref, { throwIfNoEntry: false });
  if (local?.isDirectory() && helm.isMissing)
    return { ...describeChart(readFolder(ref), ref, ref), local: resolve(ref) };
  if (local?.isDirectory()) {
    const { error, crashed } = await runHelm(helm, ['package', `--destination=${folder}`, resolve(ref)]);
    if (error) throw crashed ? helmFailure('read the chart', error) : noChart(ref, error);
  } else if (local) copyFileSync(ref, join(folder, 'chart.tgz'));
  else if (!repo && !ref.includes('://') && /^[./\\]|\.(tgz|tar\.gz)$|^[^/]*$/.test(ref))
    throw noChart(ref, 'there is no such file or folder.');
  else await pull(helm, source, folder);

  const name = withoutCredentials(ref);
  const archive = join(folder, readdirSync(folder)[0] ?? '');
  return { ...describeChart(readArchive(readFileSync(archive), name), archive, name), local: local && resolve(ref) };
}
