import { atLeast } from '../../common/versions.ts';
import type { Shape } from '../../model/shape.ts';
import { each, fields, type Keys, listOf, oneOf } from '../../profiles/shapes/build.ts';
import { crdPodShapes, overrides, replicatedPod, rollingUpdate } from './workload-shapes.ts';

type Since = (first: string) => boolean;

const SWITCH = { oneOf: ['Enabled', 'Disabled'] };
const CIPHERS = `AES_128_GCM_SHA256 AES_256_GCM_SHA384 CHACHA20_POLY1305_SHA256 RSA_WITH_AES_128_GCM_SHA256
  RSA_WITH_AES_256_GCM_SHA384 ECDHE_RSA_WITH_AES_128_CBC_SHA ECDHE_RSA_WITH_AES_256_CBC_SHA
  ECDHE_RSA_WITH_AES_128_GCM_SHA256 ECDHE_RSA_WITH_AES_256_GCM_SHA384 ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256
  ECDHE_ECDSA_WITH_AES_256_CBC_SHA ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
  ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256`;

function network(since: Since): Shape {
  const pool = fields(
    {
      ...each('name cidr nodeSelector', 'text'),
      ...each('disableBGPExport disableNewAllocations', 'boolean'),
      encapsulation: oneOf('VXLAN', 'VXLANCrossSubnet', 'IPIP', 'IPIPCrossSubnet', 'None'),
      natOutgoing: SWITCH,
      blockSize: 'integer',
      allowedUses: listOf('text'),
      assignmentMode: since('3.30') && 'text',
    },
    'cidr',
  );
  const detection = fields({
    ...each('interface skipInterface canReach', 'text'),
    firstFound: 'boolean',
    kubernetes: oneOf('NodeInternalIP'),
    cidrs: listOf('text'),
  });
  const keepalive = ['intvl', 'probes', 'time'].map((name) => `net.ipv4.tcp_keepalive_${name}`);
  return fields({
    ...each('bgp hostPorts containerIPForwarding', SWITCH),
    ...(since('3.31') && each('bpfNetworkBootstrap kubeProxyManagement', SWITCH)),
    ...each('mtu linuxPolicySetupTimeoutSeconds', 'integer'),
    ...each('nodeAddressAutodetectionV4 nodeAddressAutodetectionV6', detection),
    ipPools: { items: pool, maxItems: 25 },
    clusterRoutingMode: since('3.32') && oneOf('BIRD', 'Felix'),
    linuxDataplane: oneOf('Iptables', 'Nftables', 'BPF', 'VPP'),
    windowsDataplane: oneOf('HNS', 'Disabled'),
    multiInterfaceMode: oneOf('None', 'Multus'),
    sysctl: listOf(fields({ key: oneOf(...keepalive), value: 'text' }, 'key', 'value')),
  });
}

function workloads(version: string, since: Since): Keys {
  const { dnsPolicy, dnsConfig } = crdPodShapes(version);
  const nodeInit = ['install-cni', 'hostpath-init', 'flexvol-driver', 'node-certs-key-cert-provisioner'];
  const metricsInit = 'prometheus-server-tls-key-cert-provisioner';
  return {
    calicoNodeDaemonSet: overrides(version, {
      containers: ['calico-node'],
      initContainers: [...nodeInit, 'mount-bpffs', since('3.31') && 'ebpf-bootstrap', `calico-node-${metricsInit}`],
      pod: since('3.31') ? { dnsPolicy, dnsConfig } : {},
    }),
    calicoNodeWindowsDaemonSet: overrides(version, {
      containers: ['calico-node-windows', ...(since('3.32') ? ['node', 'felix', 'confd'] : [])],
      initContainers: [...nodeInit, !since('3.31') && 'mount-bpffs', `calico-node-windows-${metricsInit}`],
    }),
    calicoWindowsUpgradeDaemonSet: overrides(version, { containers: ['calico-windows-upgrade'] }),
    calicoKubeControllersDeployment: overrides(version, {
      containers: ['calico-kube-controllers', 'es-calico-kube-controllers'],
    }),
    csiNodeDriverDaemonSet: overrides(version, {
      containers: ['calico-csi', 'csi-node-driver-registrar', 'csi-node-driver'],
    }),
    typhaDeployment: overrides(version, {
      containers: ['calico-typha'],
      initContainers: ['typha-certs-key-cert-provisioner'],
      hasStrategy: true,
      pod: replicatedPod(),
    }),
  };
}

function certificates(): Shape {
  const keys = ['2048', '4096', '8192'].map((bits) => `RSAWithSize${bits}`);
  const sizes = ['256', '384', '512'];
  return fields(
    {
      ...each('caCert signerName', 'text'),
      keyAlgorithm: oneOf('', ...keys, ...['256', '384', '521'].map((bits) => `ECDSAWithCurve${bits}`)),
      signatureAlgorithm: oneOf('', ...sizes.flatMap((bits) => [`SHA${bits}WithRSA`, `ECDSAWithSHA${bits}`])),
    },
    'caCert',
    'signerName',
  );
}

/** The keys of an Installation's spec. */
export function installationKeys(version: string): Keys {
  const since: Since = (first) => atLeast(version, first);
  const { textMap, tolerations, resources, nodeAffinity, pullSecrets } = crdPodShapes(version);
  const windowsComponents = since('3.32') ? ['NodeWindows', 'FelixWindows', 'ConfdWindows'] : [];
  return {
    ...each('registry imagePath imagePrefix flexVolumePath kubeletVolumePluginPath nonPrivileged', 'text'),
    ...each('controlPlaneReplicas nodeMetricsPort typhaMetricsPort', 'integer'),
    ...workloads(version, since),
    variant: oneOf('Calico', 'TigeraSecureEnterprise'),
    kubernetesProvider: oneOf(
      '',
      'EKS',
      'GKE',
      'AKS',
      'OpenShift',
      'DockerEnterprise',
      'RKE2',
      'TKG',
      since('3.31') && 'Kind',
    ),
    calicoNetwork: network(since),
    cni: fields(
      {
        type: oneOf('Calico', 'GKE', 'AmazonVPC', 'AzureVNET'),
        ipam: fields({ type: oneOf('Calico', 'HostLocal', 'AmazonVPC', 'AzureVNET') }, 'type'),
        ...(since('3.31') && each('binDir confDir', 'text')),
        specVersion: since('3.31.7') && !since('3.32') && oneOf('Auto', '0.3.1', '0.4.0', '1.0.0'),
      },
      'type',
    ),
    imagePullSecrets: pullSecrets,
    controlPlaneNodeSelector: textMap,
    controlPlaneTolerations: tolerations,
    typhaAffinity: fields({ nodeAffinity }),
    nodeUpdateStrategy: fields({ type: 'text', rollingUpdate: rollingUpdate() }),
    componentResources: listOf(
      fields(
        {
          componentName: oneOf('Node', 'Typha', 'KubeControllers', ...windowsComponents),
          resourceRequirements: resources,
        },
        'componentName',
        'resourceRequirements',
      ),
    ),
    certificateManagement: certificates(),
    tlsCipherSuites:
      since('3.31') && listOf(fields({ name: oneOf(...CIPHERS.split(/\s+/).map((name) => `TLS_${name}`)) })),
    fipsMode: SWITCH,
    logging: fields({
      cni: fields({
        ...each('logFileMaxAgeDays logFileMaxCount', 'integer'),
        logFileMaxSize: 'amount',
        logSeverity: oneOf('Error', 'Warning', 'Info', 'Debug'),
      }),
    }),
    serviceCIDRs: listOf('text'),
    windowsNodes: fields(each('cniBinDir cniConfigDir cniLogDir vxlanAdapter vxlanMACPrefix', 'text')),
    azure: since('3.29.2') && fields({ policyMode: oneOf('Default', 'Manual') }),
    proxy: since('3.30') && fields(each('httpProxy httpsProxy noProxy', 'text')),
  };
}
