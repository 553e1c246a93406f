import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { apiHostName, type Layout, serviceIp } from './layout.ts';
import { toolPath } from './tools/index.ts';

export interface Credentials {
  /** PEM text. */
  ca: string;
  adminToken: string;
  /** For the user `nobody`, who is known and may do nothing. */
  nobodyToken: string;
}

function writeKey(file: string): void {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(file, privateKey.export({ type: 'sec1', format: 'pem' }), { mode: 0o600 });
}

/** Writes NAME.key and NAME.crt. The one named `ca` signs itself and the others. */
export async function issueCertificate(
  folder: string,
  name: string,
  subject: string,
  extensions: string[],
): Promise<void> {
  const openssl = (...args: string[]): Promise<unknown> => execa(toolPath('openssl'), args, { cwd: folder });
  const signer = name === 'ca' ? ['-signkey', 'ca.key'] : ['-CA', 'ca.crt', '-CAkey', 'ca.key'];
  const terms = ['-days', '30', '-sha256', '-set_serial', `0x${randomBytes(8).toString('hex')}`];
  writeKey(join(folder, `${name}.key`));
  writeFileSync(join(folder, `${name}.ext`), extensions.join('\n'));
  await openssl('req', '-new', '-key', `${name}.key`, '-subj', subject, '-out', `${name}.csr`);
  await openssl(
    'x509',
    '-req',
    '-in',
    `${name}.csr`,
    ...signer,
    ...terms,
    '-extfile',
    `${name}.ext`,
    '-out',
    `${name}.crt`,
  );
}

export async function createCredentials(layout: Layout): Promise<Credentials> {
  const { folder } = layout;
  const addresses = ['127.0.0.1', layout.apiHost, serviceIp(layout, 1)].map((address) => `IP:${address}`);
  const services = [
    'kubernetes',
    'kubernetes.default',
    'kubernetes.default.svc',
    'kubernetes.default.svc.cluster.local',
  ];
  const names = ['localhost', 'n1', apiHostName, ...services].map((name) => `DNS:${name}`);
  await issueCertificate(folder, 'ca', '/CN=lab-ca', ['basicConstraints=critical,CA:TRUE', 'keyUsage=keyCertSign']);
  await issueCertificate(folder, 'apiserver', '/CN=kube-apiserver', [
    `subjectAltName=${[...addresses, ...names].join(',')}`,
    'extendedKeyUsage=serverAuth',
  ]);
  await issueCertificate(folder, 'front-proxy', '/CN=front-proxy', ['extendedKeyUsage=clientAuth']);
  writeKey(join(folder, 'service-accounts.key'));

  const adminToken = randomBytes(16).toString('hex');
  const nobodyToken = randomBytes(16).toString('hex');
  writeFileSync(join(folder, 'tokens.csv'), `${adminToken},admin,1,system:masters\n${nobodyToken},nobody,2\n`);
  return { ca: readFileSync(join(folder, 'ca.crt'), 'utf8'), adminToken, nobodyToken };
}

export function clusterEntry(server: string, ca: string): object {
  return { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
}

export function writeKubeconfig(file: string, cluster: object, user: object): string {
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'lab', user }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  };
  writeFileSync(file, stringify(kubeconfig, { lineWidth: 0 }), { mode: 0o600 });
  return file;
}
