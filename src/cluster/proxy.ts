import ipaddr from 'ipaddr.js';

function isExempt(host: string, port: string, entry: string): boolean {
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    const address = ipaddr.isValid(host) ? ipaddr.parse(host) : undefined;
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const name = entry.replace(new RegExp(`:${port}$`), '').replace(/^\*(?=\.)|^\[|\]$/g, '');
  return name.startsWith('.') ? host.endsWith(name) : host === name || host.endsWith(`.${name}`);
}

/** The proxy that Go programs, and so Helm, would take from the environment: NO_PROXY may hold CIDRs. */
export function proxyFor(server: URL, environment: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string => environment[name] || environment[name.toLowerCase()] || '';
  const secure = server.protocol === 'https:';
  const proxy = read(secure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const loopback = host === 'localhost' || (ipaddr.isValid(host) && ipaddr.parse(host).range() === 'loopback');
  if (!proxy || loopback) return undefined;

  const port = server.port || (secure ? '443' : '80');
  const exemptions = read('NO_PROXY')
    .toLowerCase()
    .split(',')
    .map((entry) => entry.trim());
  if (exemptions.some((entry) => entry && isExempt(host, port, entry))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
