import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { eventually } from '../support/eventually.ts';
import type { Layout } from './layout.ts';

export type Order =
  { verb: 'start'; name: string; command: string[] } | { verb: 'stop'; name: string } | { verb: 'open-network' };

/** The command that runs one of this folder's TypeScript files as a program. */
export function scriptCommand(file: string, ...args: string[]): string[] {
  const loader = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
  return [process.execPath, '--import', loader, fileURLToPath(new URL(file, import.meta.url)), ...args];
}

/** The test process's handle on supervisor-main.ts. */
export class Supervisor {
  readonly #child: ChildProcess;
  readonly #folder: string;
  readonly #exited: Promise<number | null>;
  readonly #replies = new Map<number, (pid: number) => void>();
  /** Rejects when one of the lab's programs ends unasked. */
  readonly #failure: Promise<never>;

  constructor(layout: Layout) {
    const command = scriptCommand('supervisor-main.ts', JSON.stringify(layout));
    const [file, ...args] = layout.simulated ? command : ['unshare', '--net', ...command];
    const PATH = `${join(layout.folder, 'bin')}:${process.env.PATH}:/usr/sbin:/sbin`;
    // Tests are short of processor time, not of memory.
    const env = { PATH, HOME: layout.folder, GOGC: '300' };
    this.#folder = layout.folder;
    // In a session of its own, so that a signal to the terminal's process group cannot stop the clean-up.
    this.#child = spawn(file, args, { env, detached: true, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
    this.#exited = new Promise((resolve) => this.#child.on('exit', resolve).on('error', () => resolve(1)));
    this.#failure = new Promise((_, reject) => {
      this.#child.on('message', ({ id, pid, died }: { id: number; pid: number; died?: string }) => {
        if (died) reject(new Error(`The lab lost ${died}.\n${this.log(died).slice(-3000)}`));
        else this.#replies.get(id)?.(pid);
      });
      void this.#exited.then(() => reject(new Error('The lab has stopped.')));
    });
    this.#failure.catch(() => {});
  }

  get pid(): number {
    return this.#child.pid as number;
  }

  log(name: string): string {
    const file = join(this.#folder, `${name}.log`);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  }

  /** Carries out an order and returns the id of the process that it started, if any. */
  send(order: Order, door?: Server): Promise<number> {
    const id = this.#replies.size;
    const reply = new Promise<number>((resolve) => this.#replies.set(id, resolve));
    this.#child.send({ ...order, id }, door, () => {});
    return Promise.race([reply, this.#failure]);
  }

  /** Like `eventually`, but gives up at once, with the log, when a program dies. */
  async waitFor<T>(check: () => T | Promise<T>): Promise<T> {
    const giveUp = new AbortController();
    const done = eventually(check, { timeout: 180_000, interval: 150, signal: giveUp.signal });
    return await Promise.race([done, this.#failure]).finally(() => giveUp.abort());
  }

  async stop(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    if ((await this.#exited) !== 0) throw new Error(`The lab in ${this.#folder} did not stop cleanly.`);
  }
}
