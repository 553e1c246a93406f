// Ways to plant a fault on real nodes, and to mend it.
// A fault has the cause that must be named first. Its name starts with the public report that it is modelled on, if any.
import { sh } from './tunnelnet.ts';

export const PODS = '10.244.0.0/16';

export const onNode = (node, plant, mend) => ({
  plant: (lab) => sh(lab, node, plant),
  mend: (lab) => sh(lab, node, mend),
});
export const filter = (node, rule, program = 'iptables') =>
  onNode(node, `${program} -I ${rule}`, `${program} -D ${rule}`);
export const onSwitch = (rule) => ({
  plant: (lab) => lab.onSwitch(`iptables -I FORWARD ${rule}`),
  mend: (lab) => lab.onSwitch(`iptables -D FORWARD ${rule}`),
});
export const table = (node, chain, family = 'inet') =>
  onNode(node, `nft 'table ${family} site { chain gate { ${chain}; }; }'`, `nft delete table ${family} site`);
export const sysctl = (node, key) => onNode(node, `echo 0 >/proc/sys/net/${key}`, `echo 1 >/proc/sys/net/${key}`);
/** For what a program such as NetworkManager does to each new device, and the agent would undo. */
export const repeated = (node, script, mend = 'true') =>
  onNode(
    node,
    `while sleep 0.1; do ${script} || true; done >/dev/null 2>&1 & echo $! >/run/holder`,
    `kill $(cat /run/holder); ${mend}`,
  );
export const TABLE_52 = onNode(
  'n1',
  `ip link add vpn0 up type veth peer name vpn1; ip link set vpn1 up; ip route add ${PODS} dev vpn0 table 52; ip rule add priority 5270 lookup 52`,
  'ip rule delete priority 5270; ip link delete vpn0',
);
/** Has the node forward datagrams to the switch, in uneven gusts, from a guest on a device that no agent picks. */
export const busy = (node) =>
  onNode(
    node,
    `unshare -n bash -c 'while sleep 0.2; do for _ in $(seq $((RANDOM % 300))); do echo >/dev/udp/198.18.0.1/9; done; done' >/dev/null 2>&1 &
    echo $! >/run/holder; sleep 0.5
    ip link add virbr0 up type veth peer name eth0 netns $!; ip address add 172.31.0.1/24 dev virbr0
    nsenter -t $! -n sh -c 'ip link set eth0 up; ip address add 172.31.0.2/24 dev eth0; ip route add default via 172.31.0.1'`,
    'ip link delete virbr0; kill $(cat /run/holder)',
  );
export const together = (...faults) => ({
  plant: (lab) => Promise.all(faults.map(({ plant }) => plant(lab))),
  mend: (lab) => Promise.all(faults.map(({ mend }) => mend(lab))),
});
