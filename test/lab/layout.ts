import { mkdtempSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { canRunRealNodes, type LabOptions } from './options.ts';

// 198.18.0.0/15 is reserved for test networks, so it overlaps no usual pod or service range.
export const controlPlaneIp = '198.18.0.1';
export const apiHostName = 'api.lab.test';
export const nodeIp = (index: number): string => `198.18.0.${10 + index}`;

/** Where one lab keeps its files and which addresses it uses. */
export interface Layout {
  folder: string;
  simulated: boolean;
  podSubnet: string | undefined;
  serviceSubnet: string;
  /** The API server's address, as nodes reach it. */
  apiHost: string;
  ports: { api: number; etcd: number; etcdPeer: number };
}

export function listenOnLoopback(): Promise<{ server: Server; port: number }> {
  return new Promise((resolve, reject) => {
    const server = createServer().on('error', reject);
    server.listen(0, '127.0.0.1', () => resolve({ server, port: (server.address() as AddressInfo).port }));
  });
}

async function freePorts(): Promise<Layout['ports']> {
  const [api, etcd, etcdPeer] = await Promise.all([listenOnLoopback(), listenOnLoopback(), listenOnLoopback()]);
  for (const { server } of [api, etcd, etcdPeer]) server.close();
  return { api: api.port, etcd: etcd.port, etcdPeer: etcdPeer.port };
}

/** The nth address of an IPv4 service range: 1 is the API server and 10 is cluster DNS. */
export function serviceIp({ serviceSubnet }: Layout, n: number): string {
  return serviceSubnet.replace(/(\d+)\/.*/, (_, last) => String(Number(last) + n));
}

export async function planLayout(options: LabOptions): Promise<Layout> {
  const simulated = options.simulated || !canRunRealNodes;
  const kubeadm = typeof options.kubeadmConfig === 'object' ? options.kubeadmConfig : {};
  return {
    simulated,
    podSubnet: (options.podSubnet ?? kubeadm.podSubnet ?? '10.244.0.0/16') || undefined,
    serviceSubnet: kubeadm.serviceSubnet ?? '10.96.0.0/12',
    apiHost: options.kubeadm ? nodeIp(1) : controlPlaneIp,
    // A lab with real nodes has a network namespace, and so every port, to itself.
    ports: simulated ? await freePorts() : { api: 6443, etcd: 2379, etcdPeer: 2380 },
    folder: mkdtempSync(join(tmpdir(), 'cnistrap-lab-')),
  };
}
