import { formatPassage, namePassage } from '../../checks/network/tunnels.ts';
import { advice, setting } from '../../common/advice.ts';
import { familyOf } from '../../common/cidr.ts';
import type { DataPath } from '../../model/index.ts';
import type { Blame, Collector, End, Leg } from '../trace/leg.ts';
import { crosses, farDeviceOf, linkOn, routeOf, tunnelOf, uplinkOf } from '../trace/leg.ts';
import { linesAfter, restartOn, sawBurst, wordAfter } from '../trace/reading.ts';
import { wasFollowed } from './counters.ts';
import { suspects } from './nftables.ts';
import script from './wire.sh';

/** The last hop at which the burst was seen, on the way there and back. */
export function lastSeen(leg: Leg): { place: string; lost?: Leg & { to: End } } | undefined {
  if (!crosses(leg)) return undefined;
  const [near, far, tunnel] = [leg.from.node, leg.to.node, tunnelOf(leg)];
  const { isHost } = leg.to;
  // Which device the sender's pod had is not known, so an answer is followed only as far as a tunnel shows it.
  const toPod = leg.isReply ? undefined : isHost || sawBurst(far, `out ${wordAfter(routeOf(leg, leg.to), 'dev')}`);
  // The node's counter has all that it forwards, so on a busy one the sender's own trial decides.
  const isRouted = (!leg.isReply && linesAfter({ text: leg.trace.sender }, 'hop').includes('routed')) || undefined;
  const hops: [boolean | undefined, string, (Leg & { to: End })?][] = [
    [
      tunnel ? sawBurst(near, `out ${tunnel.device}`) : leg.from.isHost || (sawBurst(near, 'forwarded') ?? isRouted),
      `inside node ${near.name}, before ${tunnel?.device ?? 'it forwards them'}`,
    ],
    // An uplink is too busy to show the burst, so with no tunnel the pod's own device is the next that can.
    [tunnel ? sawBurst(far, `in ${farDeviceOf(leg)}`) : toPod, `leaving node ${near.name} for node ${far.name}`, leg],
    [leg.isReply ? false : toPod, `inside node ${far.name}, on the way to the ${leg.isReply ? 'sender' : 'pod'}`],
  ];
  for (const [wasSeen, place, lost] of hops) if (!wasSeen) return wasSeen === false ? { place, lost } : undefined;
  return lastSeen({ ...leg, from: leg.to, to: leg.from, isReply: true });
}

/** Whether these nodes' pods reached each other in this round, which clears the way between them. */
function isWayOpen({ from, to, round }: Leg & { to: End }): boolean {
  return round.attempts.some(
    (each) =>
      each.kind === 'cross-node' &&
      each.said[0] === 'passed' &&
      [each.from, each.to].every((node) => node === from.node.name || node === to.node.name) &&
      familyOf(each.address) === familyOf(to.address),
  );
}

function* ofSize({
  from,
  to,
  round: {
    facts: { path },
  },
  attempt,
}: Leg & { to: End }): Iterable<Blame> {
  const measured = Number(linesAfter(from.node, 'fits', to.nodeAddress ?? '')[0]);
  const limit = Math.min(measured, Number(wordAfter(linkOn(to.node, uplinkOf(to)), 'mtu') ?? measured));
  if (Number(attempt.said[1]) + path.overhead > limit) yield tooLarge(path, limit, 'between the nodes');
}

export function tooLarge({ mtu, overhead }: DataPath, limit: number, where: string): Blame {
  const most = limit - (mtu?.isOuter ? 0 : overhead);
  return {
    rule: 'mtu-too-large',
    path: mtu?.path,
    wanted: `at most ${most}`,
    message: `The path carries packets of at most ${limit} bytes ${where}, and the pods' are larger.`,
    hint: mtu
      ? advice`Set ${mtu.path} to ${setting(mtu.path, most)}, and recreate the pods.`
      : `Set the pods' MTU to ${most}, less any tunnel's overhead.`,
  };
}

function* judge(leg: Leg): Iterable<Blame> {
  if (!crosses(leg)) return;
  const [{ from, to, round }, pair] = [leg, `from ${leg.from.node.name} to ${leg.to.node.name}`];
  if (leg.attempt.kind === 'full-size-packet') {
    const locked = /mtu (?:lock )?(\d+)/.exec(linesAfter(from.node, 'covers', to.address).join());
    const tunnel = tunnelOf(leg)?.device;
    const [narrow, size] = locked
      ? ['the route to the other pods', locked[1]]
      : [tunnel, wordAfter(linkOn(from.node, tunnel), 'mtu')];
    yield* ofSize(leg);
    if (Number(size) < Number(leg.attempt.said[1])) {
      const message = `On node ${from.node.name}, ${narrow} has the MTU ${size}, and the pods have ${leg.attempt.said[1]}.`;
      yield {
        rule: 'mtu-too-large',
        node: from.node.name,
        message,
        hint: advice`Restart the agent there: ${restartOn(from.node)}. If the MTU was lowered on purpose, recreate the pods.`,
      };
    }
    return;
  }
  if (isWayOpen(leg)) return;
  if (linesAfter(from.node, 'wire', to.nodeAddress ?? '')[0] === 'closed') {
    const hint = 'Let the nodes reach each other: check the switch, the security groups and the routes between them.';
    return yield {
      rule: 'port-blocked',
      found: 'every port',
      message: `Nothing passes between the nodes' own addresses, ${pair}.`,
      hint,
    };
  }
  const { lost } = (wasFollowed(leg) && !leg.isReply && lastSeen(leg)) || {};
  // What was not read on the far node may be what drops them.
  if (!lost || linesAfter(lost.to.node, 'unread').some((what) => what.includes('tables')) || suspects(lost).length > 0)
    return;
  const [tunnel, way] = [tunnelOf(lost), `from ${lost.from.node.name} to ${lost.to.node.name}`];
  const astray = [lost.to, lost.from].find(
    ({ announced, nodeAddress }) => announced.address && nodeAddress && announced.address !== nodeAddress,
  );
  if (tunnel && astray)
    return yield {
      rule: 'wrong-address',
      node: astray.node.name,
      message: `Node ${astray.node.name} has its end of the tunnel at ${astray.announced.address}, where the packets ${way} are lost, while those for its InternalIP ${astray.nodeAddress} pass.`,
      hint: `Let the nodes reach each other at such addresses, on ${namePassage(tunnel)}. Or: ${round.facts.path.address?.fix ?? "have the agent take the node's InternalIP."}`,
    };
  if (tunnel)
    return yield {
      rule: 'port-blocked',
      found: formatPassage(tunnel),
      message: `${namePassage(tunnel)} is dropped between the nodes, ${way}: it leaves the one and does not reach the other, and neither drops it.`,
      hint: 'Open it in the security group, or in the firewall between them.',
    };
  const { alwaysTunnel } = round.facts.path;
  const check = "turn off the switch's or the cloud's check of source and destination addresses";
  yield {
    rule: 'pod-addresses-dropped',
    message: `The pods' packets are not tunnelled ${way}, and are dropped between the nodes, while the nodes' own pass.`,
    hint: alwaysTunnel
      ? advice`Set ${alwaysTunnel.path} to ${setting(alwaysTunnel.path, alwaysTunnel.value)}, or ${check}.`
      : `Use a tunnel, or ${check}.`,
  };
}

export const wire: Collector = { subject: 'the way between the nodes', script, judge };
