import { describe, expect, test } from 'vitest';
import { brief, check } from '../support/checking.ts';

const spec = (text, rest = '') => `installation: {${text}}\n${rest}`;
const net = (text, rest) => spec(`calicoNetwork: {${text}}`, rest);
const pool = (text, more = '') => net(`ipPools: [{cidr: 10.60.0.0/16, ${text}}], ${more}`);
const ranges = (...cidrs) => net(`ipPools: [${cidrs.map((cidr) => `{cidr: "${cidr}"}`)}]`);
const pod = (workload, text) => spec(`${workload}: {spec: {template: {spec: {${text}}}}}`);
const endpoint = (text) => `kubernetesServiceEndpoint: {${text}}`;
const on = (facts) => ({ facts });
const at = (version) => ({ version });
const VPC = 'cni: {type: AmazonVPC}';
const HOST_LOCAL = 'cni: {type: Calico, ipam: {type: HostLocal}}';
const CERTIFICATE = `-----BEGIN CERTIFICATE-----\nMII${'A'.repeat(201)}\n-----END CERTIFICATE-----\n`;
const authority = (text) => spec(`certificateManagement: {signerName: example.test/ca, caCert: ${text}}`);
const BALANCER = 'allowedUses: [LoadBalancer], encapsulation: None';

/** `N` stands for the network's path, `P` for its first pool's, and `POD` for a workload's pod spec. */
async function findingsOf(yaml, options) {
  return brief(await check(yaml, { profile: 'calico', ...options })).map((line) =>
    line
      .replace('installation.calicoNetwork', 'N')
      .replace('N.ipPools[0]', 'P')
      .replace('.spec.template.spec', '.POD')
      .replace('installation.', '')
      .replace(/^error /, ''),
  );
}

describe('refuses or doubts', () => {
  test.each([
    ['invalid-range P.cidr', ranges('10.60/16')],
    ['invalid-range P.cidr', ranges('010.60.0.0/16')],
    ['invalid-range P.cidr', ranges('10.60.0.0')],
    ['host-bits P.cidr', ranges('fd00::1/64')],
    ['reserved-range P.cidr', ranges('169.254.0.0/16')],
    ['reserved-range P.cidr', ranges('fe80::/64')],
    ['ranges-overlap N.ipPools[1].cidr', ranges('fd00:1::/48', 'fd00:1:0:5::/64')],
    ['overlaps-services P.cidr', ranges('fd00::/48'), on({ serviceCidrs: ['10.96.0.0/12', 'fd00::/108'] })],
    ['overlaps-nodes P.cidr', '', on({ podCidrs: [], nodeCidrs: ['192.168.1.10/32'] })],
    ['overlaps-api-server P.cidr', endpoint('host: 192.168.0.5')],
    ['outside-pod-range P.cidr', ranges('10.0.0.0/8'), on({ podCidrs: ['10.244.0.0/16'] })],
    ['warning outside-pod-range P.cidr', ranges('10.60.0.0/16'), on({ podCidrs: ['10.244.0.0/16'], installed: true })],
    ['no-pod-range N.ipPools', ranges('10.60.0.0/16'), on({ podCidrs: [], kubeadm: { podSubnet: [] } })],
    ['warning no-pool N.ipPools', net('ipPools: []')],
    ['missing-key P.cidr', net('ipPools: [{encapsulation: VXLAN}]')],
    ['wrong-value N.ipPools', ranges(...Array.from({ length: 26 }, (_, index) => `10.${index}.0.0/16`))],
    ['block-size P.blockSize', ranges('10.60.0.0/27')],
    ['block-size P.blockSize', net('ipPools: [{cidr: "fd00::/48", blockSize: 26}]')],
    ['pool-name N.ipPools[1].name', net('ipPools: [{cidr: 10.1.0.0/16, name: a}, {cidr: 10.2.0.0/16, name: a}]')],
    ['pool-name P.name', pool('name: My_Pool')],
    ['pool-selector P.nodeSelector', pool('nodeSelector: zone=east')],
    ['pool-selector P.nodeSelector', pool('nodeSelector: zone == east')],
    ['wrong-value P.allowedUses[0]', pool('allowedUses: [workload]')],
    ['wrong-value P.assignmentMode', pool('assignmentMode: Auto')],
    ['needs-bgp P.encapsulation', net('bgp: Disabled')],
    ['needs-bgp P.encapsulation', net('bgp: Disabled, ipPools: [{cidr: "fd00::/48"}]')],
    [
      'needs-bgp P.encapsulation',
      spec('kubernetesProvider: EKS, cni: {type: Calico}, calicoNetwork: {ipPools: [{cidr: 10.60.0.0/16}]}'),
    ],
    [
      'vxlan-needs-calico-ipam P.encapsulation',
      spec(
        'cni: {type: Calico, ipam: {type: HostLocal}}, calicoNetwork: {ipPools: [{cidr: 10.60.0.0/16, encapsulation: VXLAN}]}',
      ),
    ],
    ['load-balancer-pool P.encapsulation', pool('allowedUses: [LoadBalancer]')],
    ['load-balancer-pool P.allowedUses', pool('allowedUses: [LoadBalancer, Tunnel], encapsulation: None')],
    ['load-balancer-pool P.disableBGPExport', pool(`${BALANCER}, disableBGPExport: true`)],
    ['load-balancer-pool P.natOutgoing', pool(`${BALANCER}, natOutgoing: Disabled`), at('v3.30')],
    ['ipam-type cni.ipam.type', spec('cni: {type: Calico, ipam: {type: AmazonVPC}}')],
    ['missing-key cni.type', spec('cni: {ipam: {type: Calico}}')],
    ['provider kubernetesProvider', spec(`${VPC}, kubernetesProvider: AKS`)],
    ['provider kubernetesProvider', spec('kubernetesProvider: TKG'), on({ platform: 'rke2' })],
    ['provider azure', spec('azure: {policyMode: Manual}')],
    ['warning cloud-plugin-default cni.type', spec('kubernetesProvider: EKS')],
    ['needs-calico-cni N.hostPorts', spec(`${VPC}, calicoNetwork: {hostPorts: Enabled}`)],
    ['needs-calico-cni logging.cni', spec(`${VPC}, logging: {cni: {logSeverity: Info}}`)],
    ['needs-calico-cni N.bgp', spec(`${VPC}, calicoNetwork: {bgp: Enabled, ipPools: [{cidr: 10.0.0.0/16}]}`)],
    [
      'needs-calico-cni P.encapsulation',
      spec(`${VPC}, calicoNetwork: {ipPools: [{cidr: 10.0.0.0/16, encapsulation: VXLAN}]}`),
    ],
    ['platform-limit P.encapsulation', spec('kubernetesProvider: AKS, cni: {type: Calico}')],
    ['warning platform-limit flexVolumePath', '', on({ platform: 'talos' })],
    ['address-detection N.nodeAddressAutodetectionV6', net('linuxDataplane: BPF, ipPools: [{cidr: "fd00::/48"}]')],
    ['invalid-range N.nodeAddressAutodetectionV4.cidrs[0]', net('nodeAddressAutodetectionV4: {cidrs: [eth0]}')],
    ['dataplane N.hostPorts', net('linuxDataplane: VPP, hostPorts: Disabled')],
    ['dataplane N.linuxPolicySetupTimeoutSeconds', net('linuxPolicySetupTimeoutSeconds: -1')],
    [
      'dataplane N.linuxPolicySetupTimeoutSeconds',
      net('linuxDataplane: Nftables, linuxPolicySetupTimeoutSeconds: 0'),
      at('v3.30'),
    ],
    ['ebpf-bootstrap N.bpfNetworkBootstrap', net('bpfNetworkBootstrap: Enabled')],
    [
      'ebpf-bootstrap N.bpfNetworkBootstrap',
      net('linuxDataplane: BPF, bpfNetworkBootstrap: Enabled'),
      on({ kubeProxy: false }),
    ],
    ['api-endpoint-missing kubernetesServiceEndpoint.host', net('linuxDataplane: BPF'), on({ kubeProxy: false })],
    ['api-endpoint-malformed kubernetesServiceEndpoint.host', endpoint('host: "https://api.test:6443"')],
    ['api-endpoint-malformed kubernetesServiceEndpoint.host', endpoint('host: 10.0.0.256')],
    ['api-endpoint-malformed kubernetesServiceEndpoint.port', endpoint('host: api.test, port: 0')],
    [
      'api-endpoint-is-service kubernetesServiceEndpoint.host',
      net('linuxDataplane: BPF', endpoint('host: 10.96.0.1')),
      on({ serviceCidrs: ['10.96.0.0/12'], kubeProxy: false }),
    ],
    ['api-endpoint-loopback kubernetesServiceEndpoint.host', endpoint('host: localhost'), at('v3.31')],
    ['warning no-service-proxy N.linuxDataplane', endpoint('host: api.test'), on({ kubeProxy: false })],
    ['warning api-endpoint-loopback kubernetesServiceEndpoint.host', endpoint('host: 127.0.0.1')],
    ['mtu-too-large N.mtu', net('mtu: 1440'), on({ underlayMtu: 1420 })],
    [
      'mtu-too-large N.mtu',
      net('mtu: 1450', 'defaultFelixConfiguration: {enabled: true, wireguardEnabled: true}'),
      on({ underlayMtu: 1500 }),
    ],
    [
      'mtu-too-large N.mtu',
      net('mtu: 1450, ipPools: [{cidr: "fd00::/48", encapsulation: VXLAN}]'),
      on({ underlayMtu: 1500 }),
    ],
    ['warning mtu-too-large N.mtu', net('mtu: 1500')],
    ['mtu-too-small N.mtu', net('mtu: 1200, ipPools: [{cidr: "fd00::/48"}]')],
    ['wrong-type N.mtu', net('mtu: "1400"')],
    ['windows windowsNodes', spec('windowsNodes: {vxlanAdapter: eth}')],
    [
      'windows P.encapsulation',
      spec('serviceCIDRs: [10.96.0.0/12], calicoNetwork: {windowsDataplane: HNS}', endpoint('host: api.test')),
    ],
    ['operator-refuses controlPlaneReplicas', spec('controlPlaneReplicas: 0')],
    ['operator-refuses logging.cni.logFileMaxSize', spec('logging: {cni: {logFileMaxSize: 100M}}')],
    ['operator-refuses flexVolumePath', spec('flexVolumePath: none')],
    ['operator-refuses kubeletVolumePluginPath', 'kubeletVolumePluginPath: var/lib', at('v3.30')],
    ['operator-refuses nodeUpdateStrategy.type', spec('nodeUpdateStrategy: {type: OnDelete}')],
    [
      'operator-refuses controlPlaneNodeSelector.kubernetes\\.io/os',
      spec('controlPlaneNodeSelector: {kubernetes.io/os: windows}'),
    ],
    [
      'operator-refuses componentResources[0].componentName',
      spec('componentResources: [{componentName: NodeWindows, resourceRequirements: {}}]'),
    ],
    ['operator-refuses fipsMode', spec('fipsMode: Enabled'), at('v3.33.0')],
    [
      'warning windows kubernetesServiceEndpoint.host',
      spec(
        'serviceCIDRs: [10.96.0.0/12], calicoNetwork: {windowsDataplane: HNS, ipPools: [{cidr: 10.60.0.0/16, encapsulation: VXLAN}]}',
      ),
    ],
    ['operator-refuses variant', spec('variant: TigeraSecureEnterprise')],
    ['operator-refuses certificateManagement.caCert', authority(btoa('junk'))],
    ['operator-refuses certificateManagement.caCert', authority(JSON.stringify(CERTIFICATE))],
    ['reserved-range P.cidr', ranges('::ffff:10.60.0.0/112')],
    ['wrong-value P.allowedUses[1]', pool('allowedUses: [Workload, Workload]')],
    ['pool-selector P.nodeSelector', pool('nodeSelector: global()')],
    ['no-usable-pool N.ipPools', pool('disableNewAllocations: true')],
    [
      'no-usable-pool N.ipPools',
      spec(`${HOST_LOCAL}, calicoNetwork: {ipPools: [{cidr: 10.60.0.0/16, disableNewAllocations: true}]}`),
    ],
    ['no-pool N.ipPools', spec(`${HOST_LOCAL}, calicoNetwork: {ipPools: []}`)],
    ['no-pool N.ipPools', spec(HOST_LOCAL), on({ platform: 'k3s' })],
    ['warning no-pool N.ipPools', spec(HOST_LOCAL)],
    [
      'wrong-value defaultFelixConfiguration.routeTableRange',
      'defaultFelixConfiguration: {enabled: true, routeTableRange: {min: 1, max: 2}, routeTableRanges: []}',
    ],
    ['operator-refuses nonPrivileged', spec('nonPrivileged: Enabled'), at('v3.30.7')],
    ['operator-refuses nonPrivileged', spec('nonPrivileged: Enabled'), at('v3.31.5')],
    [
      'operator-refuses calicoNodeDaemonSet.POD.initContainers',
      pod('calicoNodeDaemonSet', 'initContainers: [{name: mount-bpffs}, {name: ebpf-bootstrap}]'),
    ],
    [
      'wrong-value calicoNodeDaemonSet.POD.containers[0].name',
      pod('calicoNodeDaemonSet', 'containers: [{name: node}]'),
    ],
    [
      'pod-setting typhaDeployment.POD.containers[0].resources.requests.memory',
      pod(
        'typhaDeployment',
        'containers: [{name: calico-typha, resources: {requests: {memory: 1Gi}, limits: {memory: 900M}}}]',
      ),
    ],
    ['pod-setting resources.limits.memory', 'resources: {limits: {memory: 128MB}}'],
    ['pod-setting tolerations[0].value', 'tolerations: [{key: a, operator: Exists, value: b}]'],
    ['pod-setting podLabels.team', 'podLabels: {team: net ops}'],
    [
      'pod-setting typhaAffinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].values',
      spec(
        'typhaAffinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}',
      ),
    ],
    ['wrong-type nodeSelector.edge', 'nodeSelector: {edge: true}'],
    [
      'warning typha-tolerations controlPlaneTolerations',
      spec('controlPlaneTolerations: [{key: a, operator: Exists}]'),
    ],
    [
      'felix-setting defaultFelixConfiguration.bpfEnabled',
      'defaultFelixConfiguration: {enabled: true, bpfEnabled: true}',
    ],
    ['warning no-effect defaultFelixConfiguration.enabled', 'defaultFelixConfiguration: {wireguardEnabled: true}'],
    ['whisker-needs-goldmane whisker.enabled', 'goldmane: {enabled: false}'],
    ['missing-key certs.typha.caBundle', 'certs: {node: &c {cert: a, key: b, commonName: c}, typha: *c}'],
    ['missing-key installation', 'installation:\n  # registry: example.test/'],
    ['warning installation-disabled enabled', spec('enabled: false')],
    ['warning image-skew tigeraOperator.version', 'tigeraOperator: {version: v1.42.0}'],
    ['image-skew tigeraOperator.version', 'tigeraOperator: {version: "v1.40.15@sha256:00"}'],
    ['misplaced-key kubeletVolumePluginPath', spec('kubeletVolumePluginPath: None'), at('v3.30')],
    ['key-not-in-version dnsConfig', 'dnsConfig: {searches: [a]}', at('v3.30.0')],
    ['key-not-in-version dnsConfig', 'dnsConfig: {searches: [a]}', at('v3.29.3')],
    ['key-not-in-version cni.specVersion', spec('cni: {type: Calico, specVersion: Auto}')],
    ['wrong-value kubernetesProvider', spec('kubernetesProvider: Kind'), at('v3.30')],
  ])('%s in %j', async (expected, yaml, options) => {
    expect(await findingsOf(yaml, options)).toEqual([expected]);
  });
});

describe('has nothing to say about', () => {
  test.each([
    [ranges('10.60.0.0/17', '10.60.128.0/17', 'fd00::/48'), on({ podCidrs: ['10.60.0.0/16', 'fd00::/48'] })],
    ['', on({ podCidrs: ['10.244.0.0/16'], nodeCidrs: ['192.168.1.0/24'] })],
    [net('bgp: Disabled, clusterRoutingMode: Felix')],
    [spec('kubernetesProvider: EKS, cni: {type: Calico}')],
    [
      spec(`${VPC}, calicoNetwork: {ipPools: [{cidr: 10.0.0.0/16}]}`),
      on({ podCidrs: ['10.9.0.0/16'], nodeCidrs: ['10.0.1.0/24'] }),
    ],
    [pool(`${BALANCER}, natOutgoing: Disabled`), on({ podCidrs: ['10.244.0.0/16'], nodeCidrs: ['10.60.0.0/15'] })],
    [pool(`nodeSelector: 'zone == "a=b" && !has(x) || rack in {''1''} || k != "v"'`)],
    [net('nodeAddressAutodetectionV4: {firstFound: false, interface: eth.*, cidrs: [], canReach: ""}')],
    [net('linuxDataplane: BPF, bpfNetworkBootstrap: Enabled, kubeProxyManagement: Enabled'), on({ kubeProxy: true })],
    [net('linuxDataplane: Nftables, linuxPolicySetupTimeoutSeconds: 5'), at('v3.31')],
    [net('mtu: 8950')],
    [net('mtu: 0'), on({ underlayMtu: 1400 })],
    [endpoint('host: "fd00:1::1", port: 443')],
    [spec('nonPrivileged: Enabled'), at('v3.31.4')],
    [spec('nonPrivileged: Enabled'), at('v3.29.7')],
    [spec('cni: {type: Calico, specVersion: 0.4.0}'), at('v3.31.7')],
    [spec('controlPlaneTolerations: [{operator: Exists}]')],
    ['dnsConfig: {searches: [a]}', at('v3.30.1')],
    ['resources: {requests: {cpu: 0.5, memory: 1e6}, limits: {cpu: 1, memory: 1Gi}}'],
    ['podAnnotations: {example.test/Any: "free text", ipPools: x}\nglobal: {labels: {"a b": c}}'],
    ['x-shared: {pool: &pool {cidr: 10.60.0.0/16}}\ninstallation: {calicoNetwork: {ipPools: [*pool]}}'],
    ['tolerations: null\ngoldmane: null', at('v3.29')],
  ])('%j', async (yaml, options) => {
    expect(await findingsOf(yaml, options)).toEqual([]);
  });
});

test.each([
  ['installation: {spec: {registry: a/, calicoNetwork: {}}}', 'Remove spec, and move what it holds up one level.'],
  ['installation: {mtu: 1400}', 'Move it to installation.calicoNetwork.mtu.'],
  ['installation: {ipPools: [{cidr: 10.60.0.0/16}]}', 'Move it to installation.calicoNetwork.ipPools.'],
  [net('encapsulation: VXLAN'), 'Move it to installation.calicoNetwork.ipPools[0].encapsulation.'],
  ['installation.registry: a/', 'In a file, write each level as a key of its own.'],
  ['apiserver: {enabled: false}', 'Did you mean apiServer?'],
  [pool('nat-outgoing: Enabled'), 'Did you mean natOutgoing?'],
  [net('ipPools: [{cdir: 10.60.0.0/16}]'), 'Did you mean cidr?'],
  ['defaultFelixConfiguration: {enabled: true, wireGuardEnabled: true}', 'Did you mean wireguardEnabled?'],
])('names the key that %j meant', async (yaml, hint) => {
  expect((await check(yaml, { profile: 'calico' })).findings.map((finding) => finding.hint)).toEqual([hint]);
});

test('of a patch newer than cnistrap, only an image of another minor is wrong', async () => {
  expect(await findingsOf('tigeraOperator: {version: v1.42.9}', at('v3.32.9'))).toEqual(['info version-unknown']);
  expect(await findingsOf('tigeraOperator: {version: v1.40.9}', at('v3.32.9'))).toContain(
    'image-skew tigeraOperator.version',
  );
});

test('lists the rules that lack a fact, each with its flag', async () => {
  const { notChecked } = await check(pool('', 'mtu: 1400'));
  expect(notChecked.map(({ rule, flag }) => `${rule} ${flag}`)).toEqual([
    'overlaps-services --service-cidr',
    'overlaps-nodes --node-cidr',
    'outside-pod-range --pod-cidr',
    'mtu-too-large --underlay-mtu',
  ]);
  expect((await check('', { profile: 'calico-eks-policy' })).notChecked).toEqual([]);
});

test.each([
  [authority(btoa(CERTIFICATE))],
  [pool('allowedUses: [Workload, Workload]'), at('v3.31')],
  [spec(HOST_LOCAL), on({ kubeadm: { podSubnet: ['10.60.0.0/16'] } })],
  [pool(`nodeSelector: "!has(a) && (b not\\tin {'x',} || c starts with 'and')"`)],
])('takes %j', async (yaml, options) => {
  expect(await findingsOf(yaml, options)).toEqual([]);
});

test.each([
  ['zone == "a" and rack == "b"', 'Write && for and'],
  ['zone=a', 'Compare with =='],
  ['zone == a', 'Put quotes around'],
  ['zone in ("a")', 'Put a set in braces'],
  ['all()\n', 'Write it on one line'],
  ['zone == "a and b" &&', 'Write it as in'],
])('the selector %j is refused, with "%s"', async (selector, hint) => {
  const { findings } = await check(pool(`nodeSelector: ${JSON.stringify(selector)}`), { profile: 'calico' });
  expect(findings).toMatchObject([{ rule: 'pool-selector', hint: expect.stringContaining(hint) }]);
});
