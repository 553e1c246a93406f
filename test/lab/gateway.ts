import { createSocket } from 'node:dgram';
import { connect, type Server } from 'node:net';
import { apiHostName, controlPlaneIp } from './layout.ts';

/** A socket stays in the network namespace that made it, so one handed in from the host's loopback is a door into the lab. */
export function relay(door: Server, host: string, port: number): void {
  door.on('connection', (outside) => {
    const inside = connect({ host, port, noDelay: true });
    outside.setNoDelay().on('error', () => inside.destroy());
    inside.on('error', () => outside.destroy());
    outside.pipe(inside).pipe(outside);
  });
}

const headerLength = 12;

function answer(query: Buffer): Buffer {
  const labels: string[] = [];
  let at = headerLength;
  for (let length = query[at]; length; length = query[at]) {
    labels.push(query.toString('latin1', at + 1, at + 1 + length));
    at += 1 + length;
  }
  const known = labels.join('.').toLowerCase() === apiHostName;
  const wantsIpv4 = query[at + 2] === 1;
  const records = known && wantsIpv4 ? 1 : 0;
  const header = [0x85, known ? 0x80 : 0x83, 0, 1, 0, records, 0, 0, 0, 0];
  const record = [0xc0, headerLength, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...controlPlaneIp.split('.').map(Number)];
  return Buffer.from([
    ...query.subarray(0, 2),
    ...header,
    ...query.subarray(headerLength, at + 5),
    ...(records ? record : []),
  ]);
}

/** The nodes' name server, which knows the API server alone. An /etc/hosts entry would hide the effect of dnsPolicy. */
export function serveNames(): void {
  const socket = createSocket('udp4');
  socket.on('message', (query, from) => socket.send(answer(query), from.port, from.address, () => {}));
  socket.bind(53, controlPlaneIp);
}
