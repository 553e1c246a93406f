import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { isMapping, mappingsAt, textAt } from '../common/data.ts';
import { failure, messageOf } from '../common/errors.ts';
import type { Values } from '../model/index.ts';
import { kubeconfigFor, type Target } from './kubeconfig.ts';
import { proxyFor } from './proxy.ts';

/** Exec plugins learn from this variable which version of the protocol to speak. */
function withExecInfo(exec: Values, { cluster }: Target): Values {
  const spec = { interactive: false, ...(exec.provideClusterInfo === true && { cluster }) };
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });
  return { ...exec, env: [...mappingsAt(exec, 'env'), { name: 'KUBERNETES_EXEC_INFO', value }] };
}

/** Fills in what kubectl honours and the client library does not. */
function completed(target: Target): Target {
  const { cluster } = target;
  const user = { ...target.user };
  const tokenFile = textAt(user, 'tokenFile');
  if (tokenFile) user.token = readFileSync(tokenFile, 'utf8').trim();
  if (isMapping(user.exec)) user.exec = withExecInfo(user.exec, target);
  return {
    ...target,
    user,
    cluster: {
      ...cluster,
      'proxy-url': textAt(cluster, 'proxy-url') ?? proxyFor(new URL(cluster.server), process.env),
      // The library refuses plain HTTP, as from `kubectl proxy`, without this.
      ...(cluster.server.startsWith('http:') && { 'insecure-skip-tls-verify': true }),
    },
  };
}

/** The agent and headers for requests. Each call runs the exec plugin or reads the token file anew. */
export async function obtainCredentials(target: Target): Promise<RequestOptions> {
  try {
    const config = new KubeConfig();
    config.loadFromString(kubeconfigFor(completed(target)));
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    Object.assign(options.agent ?? {}, { keepAlive: true });
    const groups = target.user['as-groups'];
    if (Array.isArray(groups)) options.headers = { ...options.headers, 'Impersonate-Group': groups.map(String) };
    return options;
  } catch (error) {
    // A JSON parser quotes what it was given, which here is a credential.
    const reason = error instanceof SyntaxError ? 'its exec plugin printed no valid JSON' : messageOf(error).trim();
    const message = `No credentials could be had for context ${JSON.stringify(target.context)}: ${reason}`;
    const hint = 'Check that `kubectl get nodes` works with the same kubeconfig.';
    throw failure({ rule: 'credentials', message, hint });
  }
}
