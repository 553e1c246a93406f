import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { dig, isMapping, mappingsAt, textAt } from '../common/data.ts';
import { badInput, messageOf } from '../common/errors.ts';
import { decodeText, someOf } from '../common/text.ts';
import { SERVICE_ACCOUNT_FOLDER as SERVICE_ACCOUNT } from '../manifests/kinds.ts';
import type { Values } from '../model/index.ts';

const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** One context of a kubeconfig, with its paths made absolute. */
export interface Target {
  context: string;
  cluster: Values & { server: string };
  user: Values;
  /** The files that it came from; none inside a pod. */
  files: string[];
  /** How many contexts they hold. */
  contexts: number;
}

function readKubeconfig(file: string): Values {
  const fail = (reason: string, line?: number): never => {
    const message = `The kubeconfig ${file} cannot be used: ${reason}.`;
    throw badInput({ rule: 'kubeconfig', message, hint: 'Fix it, or name another with --kubeconfig.', file, line });
  };
  let text = '';
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    fail(messageOf(error));
  }
  const document = parseDocument(text, { uniqueKeys: false, logLevel: 'silent' });
  // The parser's own message would quote the line, which may hold a credential.
  if (document.errors[0]) fail('it is not valid YAML', document.errors[0].linePos?.[0].line);
  const config: unknown = document.toJS() ?? {};
  return isMapping(config) ? config : fail('it is not a mapping');
}

function withAbsolutePaths(entry: Values, folder: string): Values {
  const result = { ...entry };
  for (const field of FILE_FIELDS) {
    const path = textAt(entry, field);
    if (path) result[field] = resolve(folder, path);
  }
  const command = textAt(entry, 'exec', 'command');
  if (command && /[/\\]/.test(command)) result.exec = { ...(entry.exec as Values), command: resolve(folder, command) };
  return result;
}

function inClusterTarget(): Target | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return {
    context: 'in-cluster',
    cluster: { server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
    files: [],
    contexts: 0,
  };
}

/**
 * Finds the context that kubectl and Helm would use. The client library's own loader differs from them: its last
 * file wins, it rejects a repeated name, and with no kubeconfig it falls back to localhost:8080.
 */
export function findTarget(kubeconfig: string | undefined, wantedContext: string | undefined): Target {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const candidates = kubeconfig ? [kubeconfig] : listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((file) => existsSync(file)).map((file) => resolve(file));
  const configs = files.map((file) => ({ folder: dirname(file), config: readKubeconfig(file) }));
  const entry = (kind: string, name: unknown): Values | undefined =>
    configs.flatMap(({ folder, config }) =>
      mappingsAt(config, `${kind}s`)
        .filter((each) => String(each.name) === String(name))
        .map((each) => withAbsolutePaths(isMapping(each[kind]) ? each[kind] : {}, folder)),
    )[0];

  const contexts = configs.flatMap(({ config }) => mappingsAt(config, 'contexts').map(({ name }) => String(name)));
  if (contexts.length === 0) {
    const inCluster = kubeconfig ? undefined : inClusterTarget();
    if (inCluster) return inCluster;
    const message = `There is no kubeconfig with a context in it: looked at ${candidates.join(', ')}.`;
    throw badInput({ rule: 'no-kubeconfig', message, hint: 'Name one with --kubeconfig or KUBECONFIG.' });
  }

  const current = configs.map(({ config }) => dig(config, 'current-context')).find(Boolean);
  const name = wantedContext || process.env.HELM_KUBECONTEXT || (current ? String(current) : undefined);
  const context = name === undefined ? undefined : entry('context', name);
  if (name === undefined || !context) {
    const message = name
      ? `The kubeconfig has no context ${JSON.stringify(name)}.`
      : 'The kubeconfig has no current context.';
    throw badInput({ rule: 'unknown-context', message, hint: `Choose with --kube-context: ${someOf(contexts, 10)}.` });
  }
  const cluster = entry('cluster', context.cluster);
  const server = textAt(cluster, 'server');
  if (!server || !/^https?:\/\//.test(server) || !URL.canParse(server)) {
    const message = `Context ${JSON.stringify(name)} names no cluster with an https:// server address.`;
    throw badInput({ rule: 'kubeconfig', message, hint: `Fix the cluster's entry in ${files.join(' or ')}.` });
  }
  return {
    context: name,
    cluster: { ...cluster, server },
    user: entry('user', context.user) ?? {},
    files,
    contexts: contexts.length,
  };
}

/** A kubeconfig that holds this target alone. */
export function kubeconfigFor({ context, cluster, user }: Target): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: context, cluster }],
    users: [{ name: context, user }],
    contexts: [{ name: context, context: { cluster: context, user: context } }],
    'current-context': context,
  });
}
