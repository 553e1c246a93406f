import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shownUrls } from '../common/secrets.ts';
import type { ChartFiles, ChartSource } from '../model/index.ts';
import { type HelmProcess, runHelm } from './process.ts';

/** Helm's flags of the same names. */
export interface RepositoryAccess {
  username?: string;
  password?: string;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  insecureSkipTlsVerify?: boolean;
  plainHttp?: boolean;
}

export type Remote = Exclude<ChartSource, { files: ChartFiles }>;

export function accessFlags({
  caFile,
  certFile,
  keyFile,
  insecureSkipTlsVerify,
  plainHttp,
}: RepositoryAccess): string[] {
  return [
    caFile && `--ca-file=${caFile}`,
    certFile && `--cert-file=${certFile}`,
    keyFile && `--key-file=${keyFile}`,
    insecureSkipTlsVerify && '--insecure-skip-tls-verify',
    plainHttp && '--plain-http',
  ].flatMap((flag) => flag || []);
}

interface Login {
  source: Remote;
  env?: NodeJS.ProcessEnv;
  /** Why the repository's index could not be read. */
  error?: string;
}

function throughRegistryFile({ username, password = '' }: RepositoryAccess, source: Remote, folder: string): Login {
  const env = { HELM_REGISTRY_CONFIG: join(folder, 'registries.json') };
  const auth = Buffer.from(`${username}:${password}`).toString('base64');
  writeFileSync(env.HELM_REGISTRY_CONFIG, JSON.stringify({ auths: { [source.ref.split('/')[2] ?? '']: { auth } } }));
  return { source, env };
}

async function throughRepositoryFile(
  helm: HelmProcess,
  access: RepositoryAccess,
  source: Remote,
  folder: string,
): Promise<Login> {
  const { ref, repo, version } = source;
  const env = { HELM_REPOSITORY_CONFIG: join(folder, 'repositories.yaml'), HELM_REPOSITORY_CACHE: folder };
  const url = new URL(repo ?? new URL('/', ref));
  const [username, password] = url.username
    ? [url.username, url.password].map(decodeURIComponent)
    : [access.username, access.password];
  [url.username, url.password] = ['', ''];
  const { caFile, certFile, keyFile, insecureSkipTlsVerify: insecure_skip_tls_verify } = access;
  const entry = { name: 'private', url, username, password, caFile, certFile, keyFile, insecure_skip_tls_verify };
  writeFileSync(env.HELM_REPOSITORY_CONFIG, JSON.stringify({ apiVersion: 'v1', repositories: [entry] }));
  const index = join(folder, 'private-index.yaml');
  if (repo) {
    const { stdout, error } = await runHelm(helm, ['repo', 'update'], { env });
    const failure = error || !existsSync(index) ? shownUrls(`${stdout}${error ?? ''}`) : undefined;
    return { source: { ref: `private/${ref}`, version }, env, error: failure };
  }
  const chart = { apiVersion: 'v2', name: 'chart', version: '0.0.0', urls: [ref] };
  writeFileSync(index, JSON.stringify({ apiVersion: 'v1', entries: { chart: [chart] } }));
  return { source: { ref: 'private/chart' }, env };
}

/** Every user of a machine can read a command line, so a login reaches Helm in a file in `folder`. */
export async function withLogin(
  helm: HelmProcess,
  access: RepositoryAccess,
  source: Remote,
  folder: string,
): Promise<Login> {
  const address = source.repo ?? source.ref;
  if (address.startsWith('oci://')) return access.username ? throughRegistryFile(access, source, folder) : { source };
  const isPrivate =
    /^https?:/.test(address) && URL.canParse(address) && (access.username || shownUrls(address) !== address);
  return isPrivate ? throughRepositoryFile(helm, access, source, folder) : { source };
}

/** What to do about Helm's error, where it is about access. */
export function accessHint(error: string, { username }: RepositoryAccess): string | undefined {
  if (/\b40[13]\b|unauthorized|authentication required|basic credential not found|authorization failed/i.test(error)) {
    return username
      ? 'The repository refuses this login. Check --username and --password.'
      : 'The repository wants a login. Give --username with CNISTRAP_PASSWORD, or log in with `helm repo add` or `helm registry login`.';
  }
  if (/x509: /.test(error)) return "The repository's certificate is not trusted. Give its CA with --ca-file.";
  if (/tls: (certificate required|bad certificate)/.test(error))
    return 'The repository wants a client certificate. Give --cert-file and --key-file.';
  return error.includes('HTTP response to HTTPS client') ? 'The registry has no TLS. Add --plain-http.' : undefined;
}
