import type { Runtime } from '../../model/runtime.ts';

const LONGEST_PAUSE_MS = 200;

/** Asks until `pending` has nothing left to name. For the few short waits that are not worth a watch. */
export async function pollUntil(
  { clock, progress, signal }: Runtime,
  pending: () => Promise<string | undefined>,
): Promise<void> {
  for (let pauseMs = 25; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const waitingFor = await pending();
    if (waitingFor === undefined) return;
    if (pauseMs === LONGEST_PAUSE_MS) progress.waiting(waitingFor);
    await clock.sleep(pauseMs, signal);
    signal.throwIfAborted();
  }
}
