// Changes to real plugins, in the order in which they are made. Each has its outcome, and the rule that is named first.
// `reach` says between which nodes traffic may be lost: none, those of the canary n2, any changed one, or all at once.
import { onNode, onSwitch, PODS, table } from '../diagnosis/planting.ts';

const set = (...pairs) => pairs.flatMap((pair) => ['--set', pair]);
const json = (path, value) => ['--set-json', `${path}=${JSON.stringify(value)}`];
const everywhere = (faultOn) => ({
  plant: (lab) => Promise.all(lab.nodes.map((node) => faultOn(node).plant(lab))),
  mend: (lab) => Promise.all(lab.nodes.map((node) => faultOn(node).mend(lab))),
});
export const blockedPort = (port) =>
  everywhere((node) => table(node, `type filter hook input priority -10; udp dport ${port} drop`));
const ANTI_SPOOFING = onSwitch(`-s ${PODS} -d ${PODS} -j DROP`);
/** An address that no other node has a way to, on a device that no agent picks unasked. */
const SIDE_NETWORK = everywhere((node) =>
  onNode(
    node,
    `ip link add virbr0 up type veth peer name virbr1; ip link set virbr1 up; ip address add 172.31.${node.slice(1)}.1/24 dev virbr0`,
    'ip link delete virbr0',
  ),
);
/** What Felix does to itself now and then, when it gives its tunnel another address. */
const LOST_NEIGHBOURS = everywhere((node) =>
  onNode(
    node,
    `address() { ip -4 -brief address show vxlan.calico; }; was=$(address)
    { while [ "$(address)" = "$was" ]; do sleep 0.2; done; sleep 1; ip neighbour flush dev vxlan.calico nud permanent; } >/dev/null 2>&1 &
    echo $! >/run/holder`,
    'kill $(cat /run/holder) || true',
  ),
);
const waive = (rule) => ['--waive', `${rule}=to see the undo`];

const refused = (name, args, rule, fault = {}) => ({ name, args, outcome: 'refused', rule, reach: 'none', ...fault });
const undone = (name, args, rule, reach, fault = {}) => ({ name, args, outcome: 'reverted', rule, reach, ...fault });
const good = (name, args, reach, fault = {}) => ({ name, args, outcome: 'ready', reach, ...fault });

const NETWORK = 'installation.calicoNetwork';
const felix = (...pairs) =>
  set('defaultFelixConfiguration.enabled=true', ...pairs.map((pair) => `defaultFelixConfiguration.${pair}`));
const [LOW, HIGH] = ['10.244.0.0/17', '10.244.128.0/17'].map((cidr) => ({ cidr, encapsulation: 'VXLAN' }));
const pools = (...list) => json(`${NETWORK}.ipPools`, list);
const TO_BGP = [
  '--profile',
  'calico-bgp',
  ...set(`${NETWORK}.bgp=Enabled`),
  ...pools({ ...LOW, encapsulation: 'None' }),
];
const detection = (method) => json(`${NETWORK}.nodeAddressAutodetectionV4`, method);

export const CALICO_START = [
  '--profile',
  'calico-vxlan',
  ...set('goldmane.enabled=false', 'whisker.enabled=false'),
  ...pools(LOW),
];
export const TOO_LITTLE_MEMORY = json('installation.calicoNodeDaemonSet.spec.template.spec.containers', [
  { name: 'calico-node', resources: { limits: { memory: '12Mi' } } },
]);
export const IPV6_POOL = pools(LOW, { cidr: 'fd00:244::/64', encapsulation: 'VXLAN' });

export const CALICO_CHANGES = [
  refused('U1: the tunnel moves to a blocked port', felix('vxlanPort=4791'), 'port-blocked', blockedPort(4791)),
  undone(
    'U1: the same, past the measurement',
    [...felix('vxlanPort=4791'), ...waive('port-blocked')],
    'port-blocked',
    'all',
    blockedPort(4791),
  ),
  refused('U8: address detection names no interface', detection({ interface: 'nowhere0' }), 'wrong-address'),
  undone(
    'address detection names a side network',
    detection({ interface: 'virbr0' }),
    'wrong-address',
    'canary',
    SIDE_NETWORK,
  ),
  refused('U14: an IPv6 pool on nodes without IPv6', ['--profile', 'calico', ...IPV6_POOL], 'wrong-address'),
  refused('an MTU that the wire does not carry', set(`${NETWORK}.mtu=1500`), 'mtu-too-large'),
  undone('a memory limit that the agent cannot live in', TOO_LITTLE_MEMORY, 'crash-loop', 'canary'),
  undone('Felix is told to leave VXLAN off', felix('vxlanEnabled=false'), 'tunnel-down', 'all'),
  undone('to BGP where the wire drops pod addresses', TO_BGP, 'pod-addresses-dropped', 'all', ANTI_SPOOFING),
  good('a lower MTU', set(`${NETWORK}.mtu=1400`), 'changed'),
  good('U7: the first FelixConfiguration', felix('logSeverityScreen=Warning'), 'all'),
  good('the tunnel moves to an open port', felix('vxlanPort=4790'), 'all'),
  good('a metrics port', set('installation.nodeMetricsPort=9091'), 'changed'),
  good('U2: from VXLAN to BGP', TO_BGP, 'all'),
  good(
    'from BGP back to VXLAN',
    ['--profile', 'calico-vxlan', ...set(`${NETWORK}.bgp=Disabled`), ...pools(LOW)],
    'all',
  ),
  good(
    'U3, U13: a swap of pools, in which the tunnels lose their neighbours',
    pools({ ...LOW, disableNewAllocations: true }, HIGH),
    'all',
    LOST_NEIGHBOURS,
  ),
  good('address detection by InternalIP', detection({ kubernetes: 'NodeInternalIP' }), 'changed'),
  good(
    'no tunnel within the subnet',
    pools({ ...LOW, disableNewAllocations: true }, { ...HIGH, encapsulation: 'VXLANCrossSubnet' }),
    'all',
  ),
  good(
    'one pool closes, and one that is listed after it opens again',
    pools({ ...HIGH, encapsulation: 'VXLANCrossSubnet', disableNewAllocations: true }, LOW),
    'all',
  ),
];

const flannelArgs = (...more) => json('flannel.args', ['--ip-masq', '--kube-subnet-mgr', ...more]);
const conflist = (type) =>
  json(
    'flannel.cniConf',
    JSON.stringify({
      name: 'cbr0',
      cniVersion: '0.3.1',
      plugins: [{ type, delegate: { hairpinMode: true, isDefaultGateway: true } }],
    }),
  );

export const FLANNEL_CHANGES = [
  refused('U4: another VNI', set('flannel.vni=7'), 'setting-fixed'),
  undone('U4: the same, allowed', [...set('flannel.vni=7'), '--allow', 'setting-fixed'], 'tunnel-mismatch', 'canary'),
  refused('the tunnel moves to a blocked port', set('flannel.backendPort=4791'), 'port-blocked', blockedPort(4791)),
  undone(
    'the same, past the measurement',
    [...set('flannel.backendPort=4791'), ...waive('port-blocked')],
    'port-blocked',
    'all',
    blockedPort(4791),
  ),
  undone('the agent takes a side network', flannelArgs('--iface=virbr0'), 'wrong-address', 'canary', SIDE_NETWORK),
  refused('a flag that the agent does not know', flannelArgs('--no-such-flag'), 'wrong-value'),
  undone(
    'the same, past the check',
    [...flannelArgs('--no-such-flag'), ...waive('wrong-value')],
    'crash-loop',
    'canary',
  ),
  undone('a CNI config that names no program', conflist('flanel'), 'probe-failed', 'canary'),
  refused('an image that no node can pull', set('flannel.image.repository=127.0.0.1:1/flannel'), 'image-pull'),
  good('more logging', flannelArgs('--v=2'), 'changed'),
  good('U21: a ConfigMap alone', conflist('flannel'), 'changed'),
  good('a lower MTU', set('flannel.mtu=1400'), 'changed'),
  good('the tunnel moves to an open port', set('flannel.backendPort=4790'), 'all'),
  good('the tunnel moves back to the default port', set('flannel.backendPort=null'), 'all'),
  good('a memory request', set('flannel.resources.requests.memory=60Mi'), 'changed'),
];
