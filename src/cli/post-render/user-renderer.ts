import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { badInput, failure } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import { codeOf, reasonOf, textOf } from '../files.ts';

const LONGEST_RUN_MS = 120_000;
const WORD = /"([^"]*)"|'([^']*)'|(\S+)/g;

/** A path is taken whole, spaces and all; anything else is split into words. No shell is involved. */
export function commandWords(command: string, args: readonly string[] = []): string[] {
  const words = existsSync(command)
    ? [command]
    : [...command.matchAll(WORD)].map((word) => word[1] ?? word[2] ?? word[0]);
  return [...words, ...args];
}

export function runUserRenderer(
  [command = '', ...args]: readonly string[],
  manifests: string,
  deadline = Infinity,
): string {
  const { error, status, signal, stdout, stderr } = spawnSync(command, args, {
    input: manifests,
    maxBuffer: LIMITS.streamBytes,
    timeout: Math.max(1, Math.min(LONGEST_RUN_MS, deadline - Date.now())),
    killSignal: 'SIGKILL',
  });
  const rule = 'user-renderer';
  if (error && status === null && signal === null) {
    const message = `The post-renderer ${command} cannot be run: ${reasonOf(error)}.`;
    throw badInput({ rule, message, hint: 'Give --post-renderer an executable.' });
  }
  if (status === 0 && stdout.toString().trim() !== '') return textOf(stdout, `the output of ${command}`);
  const ending =
    codeOf(error) === 'ETIMEDOUT' ? 'did not finish in time' : `failed (${signal ?? `exit code ${status}`})`;
  const outcome = status === 0 ? 'printed nothing' : ending;
  throw failure({
    rule,
    message: `The post-renderer ${command} ${outcome}.`,
    hint: 'It must read manifests on stdin and print all of them on stdout.',
    evidence: stderr.toString().split('\n').filter(Boolean).slice(-10),
  });
}
