import { StringDecoder } from 'node:string_decoder';
import { idOf } from '../manifests/objects.ts';
import type { Informer, KubeObject, Query } from '../model/index.ts';
import { faultIn, reasonIn } from './api-errors.ts';
import { listAll, received, selecting } from './listing.ts';
import { pause, type Transport } from './transport.ts';

// The server ends each watch after this long, so a longer silence means a dead connection.
const WATCH_SECONDS = 20;
const RETRY_MS = 500;

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: T;
}

export interface MirrorSource<T extends KubeObject> {
  transport: Transport;
  query: Query<T>;
  /** The collection's path; undefined while the kind is not served. */
  locate(): Promise<string | undefined>;
  onChange(): void;
  signal: AbortSignal;
}

/** Lists once, then follows a watch; lists again only when the server can no longer say what was missed. */
export class WatchMirror<T extends KubeObject> implements Informer<T> {
  readonly #source: MirrorSource<T>;
  #objects = new Map<string, T>();
  #staleness: string | undefined = 'not listed yet';
  #resourceVersion?: string;

  constructor(source: MirrorSource<T>) {
    this.#source = source;
    void this.#run();
  }

  items(): T[] {
    return [...this.#objects.values()];
  }

  staleness(): string | undefined {
    return this.#staleness;
  }

  #report(staleness: string | undefined): void {
    this.#staleness = staleness;
    this.#source.onChange();
  }

  async #run(): Promise<void> {
    const { signal } = this.#source;
    while (!signal.aborted) {
      const started = Date.now();
      const wantedMs = await this.#keepUp().catch((error: unknown) => {
        if (!signal.aborted) this.#report(faultIn(error));
      });
      await pause(wantedMs ?? Math.max(0, RETRY_MS - (Date.now() - started)), signal);
    }
  }

  /** Runs until the watch ends; returns the delay that the server asked for, if it did. */
  async #keepUp(): Promise<number | undefined> {
    const { transport, query, locate, signal } = this.#source;
    const path = await locate();
    if (!path) {
      this.#report(undefined);
      return undefined;
    }
    if (this.#resourceVersion === undefined) {
      const { items, resourceVersion } = await listAll(transport, path, query, { signal, faultMs: 0 });
      this.#objects = new Map(items.map((item) => [idOf(item), item]));
      this.#resourceVersion = resourceVersion;
      this.#report(undefined);
    }

    const call = selecting(path, query, 'PartialObjectMetadata');
    const watching = { watch: true, allowWatchBookmarks: true, timeoutSeconds: WATCH_SECONDS };
    const answer = await transport.once(
      {
        ...call,
        query: { ...call.query, ...watching, resourceVersion: this.#resourceVersion },
        silenceMs: (WATCH_SECONDS + 5) * 1000,
        onOpen: () => this.#report(undefined),
        onData: this.#eventReader(),
      },
      signal,
    );
    if (answer.status === 404 || answer.status === 410) this.#resourceVersion = undefined;
    if (answer.status !== 200) this.#report(reasonIn(answer));
    return answer.retryAfterMs;
  }

  #eventReader(): (chunk: Buffer) => void {
    const decoder = new StringDecoder();
    let unfinished = '';
    return (chunk) => {
      const lines = (unfinished + decoder.write(chunk)).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) if (line) this.#take(JSON.parse(line) as WatchEvent<T>);
      this.#source.onChange();
    };
  }

  #take({ type, object }: WatchEvent<T>): void {
    if (type === 'ERROR') {
      this.#resourceVersion = undefined;
      throw new Error(String(object.message));
    }
    this.#resourceVersion = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') return;
    const item = received(object, this.#source.query);
    if (type === 'DELETED') this.#objects.delete(idOf(item));
    else this.#objects.set(idOf(item), item);
  }
}
