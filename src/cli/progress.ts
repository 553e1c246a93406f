import { createColors } from 'picocolors';
import { printable } from '../common/text.ts';
import type { Progress } from '../model/index.ts';
import { printAside, wantsColour } from './terminal.ts';

const CLEAR_LINE = '\r\u001b[2K';
const PLAIN_INTERVAL_MS = 2000;

export interface ClosableProgress extends Progress {
  /** Takes the waiting line away, before anything else is printed. */
  close(): void;
}

const SILENT: ClosableProgress = { say() {}, done() {}, waiting() {}, close() {} };

/** On a terminal, the waiting line is redrawn in place with the time spent. */
function liveProgress(): ClosableProgress {
  const colours = createColors(wantsColour(process.stderr));
  const started = Date.now();
  let current: string | undefined;
  const draw = (): void => {
    if (current === undefined) return;
    const line = `… ${Math.round((Date.now() - started) / 1000)}s ${current}`;
    printAside(CLEAR_LINE + colours.dim(line.slice(0, (process.stderr.columns || 80) - 1)));
  };
  setInterval(draw, 1000).unref();
  const close = (): void => {
    if (current !== undefined) printAside(CLEAR_LINE);
    current = undefined;
  };
  const write = (text: string): void => {
    close();
    printAside(`${text}\n`);
  };
  return {
    close,
    say: (line) => write(printable(line)),
    done: (line) => write(`${colours.green('✓')} ${printable(line)}`),
    waiting(line) {
      current = printable(line);
      draw();
    },
  };
}

/** In a log, a waiting line appears when it changes, and not so often that it floods. */
function plainProgress(): ClosableProgress {
  let wanted: string | undefined;
  let shown: string | undefined;
  let cooling: NodeJS.Timeout | undefined;
  const show = (): void => {
    cooling = undefined;
    if (wanted === undefined || wanted === shown) return;
    shown = wanted;
    printAside(`waiting: ${printable(wanted)}\n`);
    cooling = setTimeout(show, PLAIN_INTERVAL_MS).unref();
  };
  const close = (): void => {
    wanted = undefined;
  };
  return {
    close,
    say: (line) => printAside(`${printable(line)}\n`),
    done(line) {
      close();
      printAside(`ok: ${printable(line)}\n`);
    },
    waiting(line) {
      wanted = line;
      if (!cooling) show();
    },
  };
}

export function createProgress(quiet: boolean | undefined): ClosableProgress {
  if (quiet) return SILENT;
  return process.stderr.isTTY && process.env.TERM !== 'dumb' ? liveProgress() : plainProgress();
}
