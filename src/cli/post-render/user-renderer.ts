import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { badInput, failure } from '../../common/errors.ts';
import { inMebibytes, LIMITS } from '../../common/limits.ts';
import { codeOf, reasonOf, textOf } from '../files.ts';
import { noTemporaryFiles } from '../scratch.ts';

const LONGEST_RUN_MS = 120_000;
const WORD = /"([^"]*)"|'([^']*)'|(\S+)/g;

/** A path is taken whole, spaces and all; anything else is split into words. No shell is involved. */
export function commandWords(command: string, args: readonly string[] = []): string[] {
  const words = existsSync(command)
    ? [command]
    : [...command.matchAll(WORD)].map((word) => word[1] ?? word[2] ?? word[0]);
  return [...words, ...args];
}

interface NamelessFile {
  reader: number;
  writer: number;
}

/** It loses its name before it gets its content, which may be secret. */
function namelessFile(content: string): NamelessFile {
  const path = join(tmpdir(), `cnistrap-${randomUUID()}`);
  try {
    const file = { writer: openSync(path, 'ax', 0o600), reader: openSync(path, 'r') };
    unlinkSync(path);
    writeFileSync(file.writer, content);
    return file;
  } catch (error) {
    throw noTemporaryFiles(error);
  }
}

function drained({ reader, writer }: NamelessFile): Buffer {
  const content = fstatSync(reader).size > LIMITS.streamBytes ? undefined : readFileSync(reader);
  for (const each of [reader, writer]) closeSync(each);
  if (content) return content;
  const message = `The post-renderer printed more than ${inMebibytes(LIMITS.streamBytes)}.`;
  throw failure({ rule: 'user-renderer', message, hint: 'It must print the manifests once, and nothing else.' });
}

export function runUserRenderer(
  [command = '', ...args]: readonly string[],
  manifests: string,
  deadline = Infinity,
): string {
  // Node.js gives a child sockets, which it cannot open as /dev/stdin or /dev/stdout.
  const [input, output, errors] = [manifests, '', ''].map(namelessFile) as [NamelessFile, NamelessFile, NamelessFile];
  const { error, status, signal } = spawnSync(command, args, {
    stdio: [input.reader, output.writer, errors.writer],
    timeout: Math.max(1, Math.min(LONGEST_RUN_MS, deadline - Date.now())),
    killSignal: 'SIGKILL',
  });
  const [, stdout, stderr] = [input, output, errors].map(drained) as [Buffer, Buffer, Buffer];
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
