import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { badInput } from '../common/errors.ts';
import { HIDDEN, shownUrls } from '../common/secrets.ts';
import type { Chart, ChartFiles, ChartSource } from '../model/index.ts';
import { describeChart, readArchive, readFolder, writeChart } from './chart-files.ts';
import { type HelmProcess, helmFailure, runHelm, shortened } from './process.ts';

const LOOPBACK_REGISTRY = /^oci:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/]/;

function noChart(ref: string, reason: string): Error {
  return badInput({
    rule: 'chart-unreadable',
    message: `The chart ${shownUrls(ref)} cannot be read: ${shortened(reason)}`,
    hint: 'Name a chart folder, a .tgz archive, repository/name, an oci:// address, or a name with --repo.',
  });
}

type Remote = Exclude<ChartSource, { files: ChartFiles }>;

/** Every user of a machine can read a command line, so an address with credentials reaches Helm in a repository file. */
async function throughPrivateRepository(
  helm: HelmProcess,
  { ref, repo, version }: Remote,
  folder: string,
): Promise<{ source: Remote; env: NodeJS.ProcessEnv }> {
  const env = { HELM_REPOSITORY_CONFIG: join(folder, 'repositories.yaml'), HELM_REPOSITORY_CACHE: folder };
  const url = new URL(repo ?? new URL('/', ref));
  const [username, password] = [url.username, url.password].map(decodeURIComponent);
  [url.username, url.password] = ['', ''];
  writeFileSync(
    env.HELM_REPOSITORY_CONFIG,
    JSON.stringify({ apiVersion: 'v1', repositories: [{ name: 'private', url, username, password }] }),
  );
  if (repo) {
    const { stdout, error } = await runHelm(helm, ['repo', 'update'], { env });
    if (error || !existsSync(join(folder, 'private-index.yaml')))
      throw helmFailure(`read the repository ${shownUrls(repo)}`, shownUrls(`${stdout}${error ?? ''}`));
    return { source: { ref: `private/${ref}`, version }, env };
  }
  const entry = { apiVersion: 'v2', name: 'chart', version: '0.0.0', urls: [ref] };
  writeFileSync(join(folder, 'private-index.yaml'), JSON.stringify({ apiVersion: 'v1', entries: { chart: [entry] } }));
  return { source: { ref: 'private/chart' }, env };
}

async function pull(helm: HelmProcess, remote: Remote, folder: string): Promise<void> {
  const address = remote.repo ?? remote.ref;
  if (address.includes(HIDDEN))
    throw noChart(
      remote.ref,
      'its address had credentials, which cnistrap does not keep. Give --chart or --repo again.',
    );
  const isPrivate = /^https?:/.test(address) && shownUrls(address) !== address && URL.canParse(address);
  const { source, env } = isPrivate
    ? await throughPrivateRepository(helm, remote, mkdtempSync(`${folder}-`))
    : { source: remote, env: {} };
  const { repo, version } = source;
  const { ref } = remote;
  const flags = [
    `--destination=${folder}`,
    ...(repo ? [`--repo=${repo}`] : []),
    ...(version ? [`--version=${version}`] : []),
  ];
  let { error } = await runHelm(helm, ['pull', ...flags, '--', source.ref], { env });
  // As with container runtimes, a registry on this machine may do without TLS.
  if (error?.includes('HTTP response to HTTPS client') && LOOPBACK_REGISTRY.test(ref)) {
    ({ error } = await runHelm(helm, ['pull', ...flags, '--plain-http', '--', ref]));
  }
  if (!error) return;
  if (/not found|non-absolute URLs|no chart (name|version) found/.test(error)) throw noChart(ref, error);
  throw helmFailure(`fetch the chart ${shownUrls(ref)}`, error);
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

  const name = shownUrls(ref);
  const archive = join(folder, readdirSync(folder)[0] ?? '');
  return { ...describeChart(readArchive(readFileSync(archive), name), archive, name), local: local && resolve(ref) };
}
