import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { readSnapshotFile } from '../../../src/cli/inputs/snapshot.ts';
import { factsOf } from '../../../src/kube/facts.ts';
import { snapshotAsList } from '../../../src/kube/snapshot/list.ts';
import { snapshotOf } from '../../../src/kube/snapshot/parts.ts';
import { tempFolder } from '../../support/temp-folder.ts';
import { configMap, kubeProxy, node, object, service, webhook, workload } from './builders.ts';

const facts = (...objects) => factsOf(snapshotOf(objects, 'v1.34.3'));
const kubeadm = (config) => configMap('kube-system/kubeadm-config', { ClusterConfiguration: stringify(config) });
const clusterInfo = (server) =>
  configMap('kube-public/cluster-info', { kubeconfig: stringify({ clusters: [{ cluster: { server } }] }) });
const k3s = (...words) => node('n1', { annotations: { 'k3s.io/node-args': JSON.stringify(['server', ...words]) } });
const manager = (...command) =>
  object('v1', 'Pod', 'kube-system/kube-controller-manager-n1', { spec: { containers: [{ name: 'main', command }] } });

describe('facts', () => {
  it.each([
    ['kubeadm', [kubeadm({ networking: { podSubnet: '10.1.0.0/16, fd00::/56' } })], ['10.1.0.0/16', 'fd00::/56']],
    ['the controller manager', [manager('kube-controller-manager', '--cluster-cidr=10.2.0.0/16')], ['10.2.0.0/16']],
    [
      'a command line in a shell',
      [manager('sh', '-c', 'exec manager --cluster-cidr 10.3.0.0/16 --v=2')],
      ['10.3.0.0/16'],
    ],
    [
      'kube-proxy',
      [configMap('kube-system/kube-proxy', { 'config.conf': 'clusterCIDR: 10.4.0.0/16' })],
      ['10.4.0.0/16'],
    ],
    ['k3s', [k3s('--cluster-cidr', '10.5.0.0/16')], ['10.5.0.0/16']],
    ["k3s's default", [k3s()], ['10.42.0.0/16']],
    ["nodes' slices alone", [node('n1')], undefined],
    ['nothing', [node('n1', { spec: { podCIDR: undefined } }), kubeadm({})], []],
  ])('takes the pod CIDR from %s', (_, objects, expected) => {
    expect(facts(...objects).podCidrs).toEqual(expected);
  });

  it.each([
    [
      [kubeadm({ controlPlaneEndpoint: 'api.example' }), clusterInfo('https://192.0.2.1:6443')],
      { host: 'api.example', port: '6443' },
    ],
    [
      [kubeadm({ controlPlaneEndpoint: '127.0.0.1:7443' }), clusterInfo('https://[fd00::1]')],
      { host: 'fd00::1', port: '443' },
    ],
    [
      [clusterInfo('https://localhost:6443'), ...service('default/kubernetes', ['192.0.2.9'])],
      { host: '192.0.2.9', port: '6443' },
    ],
    [service('default/kubernetes', ['127.0.0.1']), undefined],
  ])('never takes loopback as the API endpoint (%#)', (objects, expected) => {
    expect(facts(...objects).apiEndpoint).toEqual(expected);
  });

  it('knows whether kube-proxy runs', () => {
    const switchedOff = workload('DaemonSet', 'kube-system/kube-proxy', { nodeSelector: { off: 'yes' } });
    const clusters = [
      [kubeProxy],
      [node('n1'), switchedOff],
      [node('n1')],
      [k3s()],
      [k3s('--disable-kube-proxy', '--debug')],
    ];
    expect(clusters.map((objects) => facts(...objects).kubeProxy)).toEqual([true, false, false, true, false]);
  });

  it('falls back on the address of the kubernetes Service for the service CIDR', () => {
    expect(facts(...service('default/kubernetes', [], { clusterIP: '10.96.0.1' })).serviceCidrs).toEqual([
      '10.96.0.1/32',
    ]);
  });
});

describe('a snapshot file', () => {
  const SECRET = 'pl4nted';
  const containers = [
    {
      name: 'main',
      args: [`--token=${SECRET}`],
      env: [{ name: 'A', value: SECRET }],
      ports: [{ containerPort: 1, hostPort: 1 }],
    },
  ];
  const cluster = [
    k3s('--token', SECRET, '--cluster-cidr=10.5.0.0/16'),
    workload('DaemonSet', 'a/b', { containers }, { metadata: { annotations: { applied: SECRET } } }),
    object('v1', 'Pod', 'a/c', { spec: { containers } }),
    object('v1', 'Secret', 'a/d', { stringData: { key: SECRET } }),
    configMap('a/e', { key: SECRET }),
    kubeadm({ networking: { podSubnet: '10.1.0.0/16' }, apiServer: { extraArgs: [SECRET] } }),
    clusterInfo(`https://me:${SECRET}@192.0.2.1`),
    webhook({ clientConfig: { url: `https://gate.example/${SECRET}` } }),
  ];
  const snapshot = snapshotOf(cluster, 'v1.34.3', ['apiServices']);
  const read = (content) => {
    const file = join(tempFolder(), 'cluster file');
    writeFileSync(file, content);
    return readSnapshotFile(file);
  };

  it('holds no secret', () => {
    expect(JSON.stringify(snapshotAsList(snapshot))).not.toContain(SECRET);
  });

  it.each([
    ['JSON', (list) => JSON.stringify(list)],
    ['YAML', (list) => stringify(list, { version: '1.1' })],
    [
      'what PowerShell saves',
      (list) => Buffer.from(`\ufeff${stringify(list, { version: '1.1' }).replaceAll('\n', '\r\n')}`, 'utf16le'),
    ],
  ])('comes back the same from %s', (_, write) => {
    expect(read(write(snapshotAsList(snapshot)))).toEqual(snapshot);
  });

  it('may come from kubectl, and then claims nothing of the kinds that it lacks', () => {
    const items = [node('n1', { status: { nodeInfo: { kubeletVersion: 'v1.33.0' } } })];
    const fromKubectl = read(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    expect(factsOf(fromKubectl)).toMatchObject({
      kubernetesVersion: 'v1.33.0',
      kubeProxy: undefined,
      podCidrs: undefined,
    });
  });

  it.each([
    ['', /holds no node/],
    ['installation: {}', /holds no node/],
    [JSON.stringify(node('n1', { spec: { taints: 'none' } })), /spec\.taints of Node\/n1 is malformed/],
    [JSON.stringify(configMap('cnistrap-snapshot', { formatVersion: '2' })), /format version 2/],
  ])('is refused when it is %j', (content, message) => {
    expect(() => read(content)).toThrow(message);
  });
});
