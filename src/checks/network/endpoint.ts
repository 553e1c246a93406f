import { contains, parseAddress, parseRanges } from '../../common/cidr.ts';
import { dig } from '../../common/data.ts';
import { stepsOf } from '../../common/paths.ts';
import { describeValue } from '../../common/secrets.ts';
import type { ClusterFacts, Endpoint, Issue, Outcomes, Values } from '../../model/index.ts';

export interface EndpointKeys {
  host: string;
  port: string;
}

function isHost(host: string): boolean {
  if (parseAddress(host)) return true;
  return host.length < 255 && !/^[\d.]+$/.test(host) && /^\w[\w-]*(\.\w[\w-]*)*\.?$/.test(host);
}

function malformed(path: string, value: unknown, wanted: string, hint: string): Issue {
  const found = describeValue(value);
  const message = `${path} takes ${wanted}, not ${found}.`;
  return { rule: 'api-endpoint-malformed', path, message, hint, wanted, found };
}

export function endpointUrl({ host, port }: Endpoint): string {
  return `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** As `checkEndpoint`, for a chart that takes the address as one URL. */
export function* checkEndpointUrl(values: Values, path: string, facts: ClusterFacts): Outcomes {
  const text = String(dig(values, ...stepsOf(path)) ?? '');
  const url = /^https:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  const hint = `Set ${path} to the API server's own address, as in ${endpointUrl(facts.apiEndpoint ?? { host: '192.0.2.1', port: '6443' })}.`;
  if (text && !url) yield malformed(path, text, 'an https:// URL', hint);
  else {
    const parts = { host: url?.hostname.replace(/[[\]]/g, ''), port: url?.port || '443' };
    for (const outcome of checkEndpoint(parts, { host: 'host', port: 'port' }, facts)) yield { ...outcome, path, hint };
  }
}

/** The address at which a plugin reaches the API server while service addresses do not work yet. */
export function* checkEndpoint(values: Values, keys: EndpointKeys, facts: ClusterFacts): Outcomes {
  const host = String(dig(values, ...stepsOf(keys.host)) ?? '');
  const port = dig(values, ...stepsOf(keys.port));
  const example = facts.apiEndpoint ? `, ${facts.apiEndpoint.host} and ${facts.apiEndpoint.port}` : '';
  const hint = `Set ${keys.host} and ${keys.port} to the API server's own address and port${example}.`;
  if (host === '') {
    const message =
      "Without kube-proxy the API server's service address does not work until the plugin runs, and no other is given.";
    if (facts.kubeProxy === false) yield { rule: 'api-endpoint-missing', path: keys.host, message, hint };
    return;
  }
  if (!isHost(host)) {
    yield malformed(
      keys.host,
      host,
      'a host name or an address',
      `Leave out any scheme, brackets and path, and give the port in ${keys.port}.`,
    );
  }
  if (!/^\d+$/.test(String(port)) || Number(port) < 1 || Number(port) > 65_535) {
    yield malformed(keys.port, port, 'a port from 1 to 65535', 'It is usually 6443 or 443.');
  }
  const address = parseAddress(host);
  const isService = address
    ? parseRanges(facts.serviceCidrs).some((range) => contains(range, address))
    : /^kubernetes\.default(\.svc(\.|$)|$)/.test(host);
  if (!isService) return;
  yield {
    rule: 'api-endpoint-is-service',
    severity: facts.kubeProxy === false || !address ? 'error' : 'warning',
    path: keys.host,
    message: `${host} is a service's address, which works only once the cluster's network does.`,
    hint,
    found: host,
  };
}
