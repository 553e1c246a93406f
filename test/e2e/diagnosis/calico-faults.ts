import { eventually } from '../../support/index.ts';
import { busy, filter, onNode, onSwitch, PODS, repeated, sysctl, TABLE_52, table, together } from './planting.ts';
import { restartDns, sh } from './tunnelnet.ts';

/** Changes the Installation, and waits until `isDone` on each node and the agents have been replaced. */
async function reconfigure(lab, path, value, isDone) {
  const patch = JSON.stringify([{ op: 'add', path: `/spec/calicoNetwork/${path}`, value }]);
  await lab.kubectl('patch', 'installation', 'default', '--type=json', `--patch=${patch}`);
  await eventually(() => Promise.all(lab.nodes.map((node) => sh(lab, node, isDone))), { timeout: 240_000 });
  await lab.kubectl('rollout', 'status', '-n', 'calico-system', 'daemonset/calico-node', '--timeout=180s');
}
const masquerade = (lab, value) =>
  reconfigure(
    lab,
    'ipPools/0/natOutgoing',
    value,
    `test $(iptables -t nat -S | grep -c 'cali.*masq-ipam-pools') -${value === 'Enabled' ? 'gt' : 'eq'} 0`,
  );
/** The agent's own watch on the node's address is held up, or it would mend this within seconds. */
async function announce(lab, address, watch) {
  const { items } = await lab.get(
    'pods',
    '-n',
    'calico-system',
    '-lk8s-app=calico-node',
    '--field-selector=spec.nodeName=n2',
  );
  await lab.exec(items[0].metadata, 'sv', watch, 'node-services');
  await lab.kubectl('annotate', 'node', 'n2', '--overwrite', `projectcalico.org/IPv4Address=${address}`);
}
const setMtu = (lab, mtu) => reconfigure(lab, 'mtu', mtu, `grep -q '"mtu": *${mtu}' /etc/cni/net.d/10-*`);

export const UNDER_CALICO_VXLAN = [
  {
    name: 'T4, calico#8700: a node announces an address that it no longer has',
    plant: (lab) => announce(lab, '198.18.0.99/24', 'pause'),
    mend: (lab) => announce(lab, '198.18.0.12/24', 'cont'),
    rule: 'wrong-address',
    words: /n2 announces the address 198.18.0.99, which is on none of its interfaces.*delete pod calico-node/s,
  },
  {
    name: 'T6: a GlobalNetworkPolicy denies all',
    plant: (lab) =>
      lab.apply({
        apiVersion: 'crd.projectcalico.org/v1',
        kind: 'GlobalNetworkPolicy',
        metadata: { name: 'deny-all' },
        spec: {
          order: 1,
          selector: "projectcalico.org/namespace != 'calico-system'",
          types: ['Ingress'],
          ingress: [{ action: 'Deny' }],
        },
      }),
    mend: (lab) => lab.kubectl('delete', 'globalnetworkpolicies.crd.projectcalico.org', 'deny-all'),
    rule: 'closed-by-policy',
    words: /GlobalNetworkPolicy\/deny-all.*cnistrap.io\/probe/s,
  },
  {
    name: 'T7, cni-plugin#193: no masquerading, and no route back',
    plant: (lab) => masquerade(lab, 'Disabled'),
    mend: (lab) => masquerade(lab, 'Enabled'),
    rule: 'outside-dns',
    words: /node reaches its resolver at 198.18.0.1, and a pod does not.*natOutgoing/s,
  },
  {
    name: 'T11: the DNS pods are from an earlier network',
    async plant(lab) {
      const ipam = { type: 'host-local', subnet: '10.244.9.0/24' };
      const config = { cniVersion: '0.4.0', name: 'old', plugins: [{ type: 'bridge', bridge: 'old0', ipam }] };
      const everywhere = (script) => Promise.all(lab.nodes.map((node) => sh(lab, node, script)));
      await everywhere(`echo '${JSON.stringify(config)}' >/etc/cni/net.d/01-old.conflist; sleep 2`);
      await restartDns(lab);
      await eventually(async () =>
        /10\.244\.9\..*10\.244\.9\./s.test(await lab.kubectl('get', 'pods', '-A', '-owide')),
      );
      await everywhere('rm /etc/cni/net.d/01-old.conflist; sleep 2');
    },
    mend: restartDns,
    rule: 'stray-pods',
    words: /addresses that Calico never gave out: kube-system\/coredns/,
  },
  {
    name: 'T20: an nftables input chain lets only known ports in',
    ...table(
      'n2',
      'type filter hook input priority 5; policy drop; ct state established,related accept; iifname != "eth0" accept; meta l4proto { tcp, icmp } accept',
    ),
    rule: 'port-blocked',
    words:
      /UDP 4789.* node n2 by the policy of chain gate in the nftables table inet site.*nft insert rule inet site gate udp dport 4789/s,
  },
  {
    name: "iptables drops the tunnel's port",
    ...filter('n2', 'PREROUTING -t raw -p udp --dport 4789 -j DROP'),
    rule: 'port-blocked',
    words: /UDP 4789.* node n2 by the iptables-nft rule .* in the table raw/,
  },
  {
    name: "calico#6235: another program's rule masquerades pods",
    ...filter('n2', `POSTROUTING -t nat -s ${PODS} -m addrtype ! --dst-type LOCAL -j MASQUERADE`),
    rule: 'source-address',
    words: /node n2.*! --dst-type LOCAL -j MASQUERADE/,
  },
  {
    name: "k3s#8372: a VPN's policy rule takes the pod CIDR",
    ...TABLE_52,
    rule: 'route-wrong',
    words: /node n1, the policy rule "5270: +from all lookup 52"/,
  },
  {
    name: 'calico#3270: the node has no default route',
    ...onNode(
      'n1',
      'ip route delete default; ip route add 10.96.0.0/12 dev eth0',
      'ip route add default via 198.18.0.1; ip route delete 10.96.0.0/12',
    ),
    rule: 'route-missing',
    words: /Node n1 has no .*route.*169.254.1.1/,
  },
  {
    name: "calico#4186: nothing answers the pods' ARP for their gateway",
    ...repeated('n1', 'for each in /proc/sys/net/ipv4/conf/cali*/proxy_arp; do echo 0 >$each; done'),
    rule: 'node-sysctl',
    words: /proxy_arp is off on node n1/,
  },
  {
    name: "rke2#11170: a stale blackhole covers the other node's block",
    ...onNode(
      'n1',
      'block=$(ip route show dev vxlan.calico | cut -d/ -f1); ip route add blackhole $block/27 proto static',
      'ip route flush proto static',
    ),
    rule: 'route-wrong',
    words: /node n1, the route "blackhole 10.244.*ip route delete blackhole/s,
  },
  {
    name: 'kubernetes#27059: only ICMP is dropped',
    ...filter('n2', 'PREROUTING -t raw -p icmp -j DROP'),
    rule: undefined,
  },
  {
    name: 'UDP between pods is dropped',
    ...filter('n2', `PREROUTING -t raw -i vxlan.calico -p udp -j DROP`),
    rule: 'packet-filtered',
    words: /node n2.*-i vxlan.calico -p udp -j DROP/,
  },
  {
    name: "pods may not reach the API server's port",
    ...table('n1', `type filter hook input priority -5; ip saddr ${PODS} tcp dport 6443 ct state new drop`, 'ip'),
    rule: 'packet-filtered',
    words: /node n1.*tcp dport 6443.*nftables table ip site/,
  },
  {
    name: 'NetworkManager keeps taking the tunnel down',
    ...repeated('n2', 'ip link set vxlan.calico down', 'ip link set vxlan.calico up'),
    rule: 'tunnel-down',
    words: /vxlan.calico is down on node n2/,
  },
  {
    name: 'a traffic shaper starves the tunnel',
    ...onNode(
      'n1',
      'tc qdisc add dev vxlan.calico root tbf rate 8bit burst 1 limit 1',
      'tc qdisc delete dev vxlan.calico root',
    ),
    rule: 'packet-filtered',
    words: /node n1.*tbf qdisc of vxlan.calico/,
  },
  {
    name: 'a NetworkPolicy closes the DNS pods',
    plant: (lab) =>
      lab.apply({
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata: { name: 'default-deny', namespace: 'kube-system' },
        spec: { podSelector: {} },
      }),
    mend: (lab) => lab.kubectl('delete', 'networkpolicy', 'default-deny', '-n', 'kube-system'),
    rule: 'closed-by-policy',
    words: /NetworkPolicy\/kube-system\/default-deny/,
  },
  {
    name: 'the switch drops the tunnel one way',
    ...onSwitch('-s 198.18.0.12 -p udp --dport 4789 -j DROP'),
    rule: 'port-blocked',
    words: /UDP 4789 .* between the nodes, from n2 to n1/,
  },
  {
    name: 'a named set in nftables holds the pod CIDR',
    ...onNode(
      'n1',
      `nft 'table inet site { set bogons { type ipv4_addr; flags interval; elements = { 10.244.0.0/16 }; }; chain gate { type filter hook forward priority -10; iifname "vxlan*" ip saddr @bogons counter drop; }; }'`,
      'nft delete table inet site',
    ),
    rule: 'packet-filtered',
    words: /node n1.*@bogons.*table inet site/,
  },
  {
    name: "pods may not ask the node's resolver",
    ...filter('n2', `POSTROUTING -t mangle -s ${PODS} -d 198.18.0.1 -p udp --dport 53 -j DROP`),
    rule: 'packet-filtered',
    words: /node n2.*--dport 53 -j DROP/,
  },
  {
    name: "T19: the MTU is above the interfaces'",
    plant: (lab) => setMtu(lab, 9000),
    mend: (lab) => setMtu(lab, 1450),
    rule: 'mtu-too-large',
    words: /1450/,
  },
];

export const UNDER_CALICO_BGP = [
  {
    name: "a firewall drops BGP, and the node's routes have gone",
    async plant(lab) {
      const rule = 'type filter hook input priority -5; tcp dport 179 drop; tcp sport 179 drop';
      await table('n2', rule).plant(lab);
      await table('n1', rule).plant(lab);
      const agents = await lab.get('pods', '-n', 'calico-system', '-lk8s-app=calico-node');
      const birdcl = ['birdcl', '-s', '/var/run/calico/bird.ctl', 'restart', '"Mesh*"'];
      for (const { metadata } of agents.items) await lab.exec(metadata, ...birdcl);
    },
    async mend(lab) {
      for (const node of lab.nodes) await sh(lab, node, 'nft delete table inet site');
      await eventually(() => sh(lab, 'n1', 'ip route | grep via.198.18.0.12'), { timeout: 180_000 });
    },
    rule: 'port-blocked',
    words: /TCP 179.* by the rule "tcp dport 179 drop" of chain gate in the nftables table inet site/,
  },
  {
    name: "T3, calico#9138: the switch drops the pods' addresses",
    ...onSwitch(`-s ${PODS} -j DROP`),
    rule: 'pod-addresses-dropped',
    words: /not tunnelled.*VXLAN.*source and destination/s,
  },
  {
    name: 'the same, while the sending node forwards other traffic',
    ...together(onSwitch(`-s ${PODS} -j DROP`), busy('n1')),
    rule: 'pod-addresses-dropped',
  },
  {
    name: 'calico#4869: the route to the other block is replaced',
    ...onNode(
      'n1',
      'ip route add $(ip route show proto bird via 198.18.0.12 | cut -d/ -f1)/27 via 198.18.0.1 proto static',
      'ip route flush proto static',
    ),
    rule: 'route-wrong',
    words: /node n1, the route "10.244.* via 198.18.0.1 /,
  },
  {
    name: "calico#5173: the routes to a node's own pods are removed",
    ...repeated('n1', "ip -o link | grep -o 'cali[0-9a-f]\\{11\\}' | xargs -rn1 ip route flush dev"),
    rule: 'route-missing',
    words: /Node n1 has no route to its own pod/,
  },
  {
    name: 'a policy rule prohibits the pod CIDR',
    ...onNode('n2', `ip rule add priority 100 from ${PODS} to ${PODS} prohibit`, 'ip rule delete priority 100'),
    rule: 'route-wrong',
    words: /node n2, the policy rule "100: .*prohibit"/,
  },
  {
    name: 'forwarding is off on the uplink',
    ...sysctl('n2', 'ipv4/conf/eth0/forwarding'),
    rule: 'node-sysctl',
    words: /eth0.forwarding is off on node n2/,
  },
  {
    name: 'an nftables ingress chain drops private addresses',
    ...table(
      'n2',
      'type filter hook prerouting priority -300; iifname "eth0" ip saddr { 10.0.0.0/9, 10.128.0.0/9, 192.168.0.0/16 } ip saddr != 10.96.0.0/12 drop',
    ),
    rule: 'packet-filtered',
    words: /node n2.*of chain gate in the nftables table inet site/,
  },
  {
    name: "a Service's address is dropped before kube-proxy sees it",
    ...filter('n1', 'PREROUTING -t raw -d 10.96.0.0/12 -p tcp --dport 8080 -j DROP'),
    rule: 'packet-filtered',
    words: /node n1.*-d 10.96.0.0\/12 .*-j DROP/,
  },
  {
    name: "the uplink's MTU is lowered",
    ...onNode('n2', 'ip link set eth0 mtu 1400', 'ip link set eth0 mtu 1500'),
    rule: 'mtu-too-large',
    words: /1400/,
  },
];
