import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Parts } from './control-plane.ts';
import { clusterEntry } from './credentials.ts';
import { busyboxImage } from './images.ts';
import { controlPlaneIp, type Layout } from './layout.ts';

function configMap(namespace: string, name: string, files: Record<string, object>): object {
  const entries = Object.entries(files).map(([file, content]) => [file, stringify(content, { lineWidth: 0 })]);
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name }, data: Object.fromEntries(entries) };
}

function clusterInfo(endpoint: string, ca: string): object[] {
  const clusters = [{ name: '', cluster: clusterEntry(`https://${endpoint}`, ca) }];
  const apiGroup = 'rbac.authorization.k8s.io';
  const metadata = { namespace: 'kube-public', name: 'kubeadm:bootstrap-signer-clusterinfo' };
  const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames: ['cluster-info'], verbs: ['get'] }];
  return [
    configMap('kube-public', 'cluster-info', { kubeconfig: { apiVersion: 'v1', kind: 'Config', clusters } }),
    { apiVersion: `${apiGroup}/v1`, kind: 'Role', metadata, rules },
    {
      apiVersion: `${apiGroup}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup, kind: 'Role', name: metadata.name },
      subjects: [{ apiGroup, kind: 'User', name: 'system:anonymous' }],
    },
  ];
}

function kubeadmConfig({ podSubnet, serviceSubnet }: Layout, controlPlaneEndpoint: string): object {
  return configMap('kube-system', 'kubeadm-config', {
    ClusterConfiguration: {
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'ClusterConfiguration',
      clusterName: 'kubernetes',
      controlPlaneEndpoint: controlPlaneEndpoint || undefined,
      networking: { dnsDomain: 'cluster.local', podSubnet, serviceSubnet },
    },
  });
}

/** With no kube-proxy image at hand, the pod runs the machine's program from the node's root folder. */
function kubeProxy({ folder, podSubnet }: Layout): object[] {
  const labels = { 'k8s-app': 'kube-proxy' };
  const config = {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    clientConnection: { kubeconfig: join(folder, 'internal.kubeconfig') },
    clusterCIDR: podSubnet,
    mode: 'iptables',
    oomScoreAdj: 0,
    // Zero leaves the machine's connection tracking settings alone.
    conntrack: { maxPerCore: 0, tcpEstablishedTimeout: '0s', tcpCloseWaitTimeout: '0s' },
  };
  const container = {
    name: 'kube-proxy',
    image: busyboxImage,
    command: ['/bin/chroot', '/node', join(folder, 'bin/kube-proxy'), '--config=/var/lib/kube-proxy/config.conf'],
    env: [
      { name: 'PATH', value: '/usr/sbin:/usr/bin:/sbin:/bin' },
      { name: 'LD_LIBRARY_PATH', value: '' },
    ],
    securityContext: { privileged: true },
    volumeMounts: [
      { name: 'node', mountPath: '/node', mountPropagation: 'HostToContainer' },
      { name: 'kube-proxy', mountPath: '/node/var/lib/kube-proxy' },
    ],
  };
  const spec = {
    hostNetwork: true,
    priorityClassName: 'system-node-critical',
    terminationGracePeriodSeconds: 1,
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ operator: 'Exists' }],
    containers: [container],
    volumes: [
      { name: 'node', hostPath: { path: '/' } },
      { name: 'kube-proxy', configMap: { name: 'kube-proxy' } },
    ],
  };
  return [
    configMap('kube-system', 'kube-proxy', { 'config.conf': config }),
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { namespace: 'kube-system', name: 'kube-proxy', labels },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
  ];
}

/** The objects that kubeadm would have left in the cluster, as far as the options ask for them. */
export function kubeadmObjects({ options, layout, api }: Parts): object[] {
  const own = `${controlPlaneIp}:${layout.ports.api}`;
  const given = typeof options.kubeadmConfig === 'object' ? options.kubeadmConfig.controlPlaneEndpoint : undefined;
  return [
    ...(options.clusterInfo === false ? [] : clusterInfo(given || own, api.connection.ca)),
    ...(options.kubeadmConfig ? [kubeadmConfig(layout, given ?? own)] : []),
    ...(options.kubeProxy ? kubeProxy(layout) : []),
  ];
}
