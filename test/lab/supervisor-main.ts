// The parent of all a lab's processes. It outlives the test process, however that ends, just long enough to clean up.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { removeLabCgroups } from './cgroups.ts';
import { relay, serveNames } from './gateway.ts';
import { controlPlaneIp, type Layout } from './layout.ts';
import { childOf, killIfAlive } from './processes.ts';
import type { Order } from './supervisor.ts';

const layout: Layout = JSON.parse(process.argv[2]);
const running = new Map<string, { child: ChildProcess; ended: Promise<unknown> }>();

function start(name: string, command: string[]): void {
  const log = openSync(join(layout.folder, `${name}.log`), 'a');
  // On Linux the kernel ends the child even if this process is killed outright.
  const [file, ...args] = process.platform === 'linux' ? ['setpriv', '--pdeathsig', 'KILL', ...command] : command;
  const child = spawn(file, args, { cwd: layout.folder, stdio: ['ignore', log, log] });
  closeSync(log);
  const ended = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  running.set(name, { child, ended });
  void ended.then(() => running.has(name) && process.connected && process.send?.({ died: name }, () => {}));
}

async function stop(name: string): Promise<void> {
  const entry = running.get(name);
  running.delete(name);
  if (!entry || entry.child.exitCode !== null || entry.child.signalCode) return;
  // A node's first process goes before its launcher, which then reaps it. The other order leaves a zombie.
  const init = layout.simulated ? undefined : childOf(entry.child.pid);
  if (init) {
    killIfAlive(init);
    await Promise.race([entry.ended, sleep(30_000)]);
  }
  entry.child.kill('SIGKILL');
  await entry.ended;
}

function openNetwork(door: Server): void {
  const input = `link set lo up
link add lan address 02:00:00:00:00:01 type bridge
address add ${controlPlaneIp}/24 dev lan
link set lan up
`;
  execFileSync('ip', ['-batch', '-'], { input });
  // Nodes use the control plane as their gateway. If it forwarded, it would hide a missing route between them.
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '0');
  relay(door, layout.apiHost, layout.ports.api);
  serveNames();
}

let ending: Promise<void> | undefined;

async function cleanUp(): Promise<void> {
  await Promise.all([...running.keys()].map(stop));
  try {
    if (!layout.simulated) await eventually(() => removeLabCgroups(basename(layout.folder)));
  } finally {
    rmSync(layout.folder, { recursive: true, force: true, maxRetries: 10 });
  }
  process.exit();
}

function end(): void {
  ending ??= cleanUp();
}

process.on('message', async (order: Order & { id: number }, door) => {
  if (ending) return;
  if (order.verb === 'start') start(order.name, order.command);
  else if (order.verb === 'stop') await stop(order.name);
  else openNetwork(door as Server);
  const pid = 'name' in order ? running.get(order.name)?.child.pid : undefined;
  process.send?.({ id: order.id, pid }, () => {});
});
process.on('uncaughtException', (error) => {
  if (ending) process.exit(1);
  process.exitCode = 1;
  process.send?.({ died: `its supervisor (${error.message})` }, () => {});
  end();
});
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, end);
if (!process.connected) end();
