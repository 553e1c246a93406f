import { closeSync, lstatSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { badInput, type CnistrapError, messageOf } from '../model/errors.ts';
import { inMebibytes } from '../model/limits.ts';
import { decodeText } from '../model/text.ts';

export const STDIN = '-';
const scratch = Buffer.allocUnsafe(256 * 1024);

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
};

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code);
}

export function reasonOf(error: unknown): string {
  return REASONS[codeOf(error)] ?? messageOf(error);
}

function unreadable(path: string, reason: string, hint: string): CnistrapError {
  const file = path === STDIN ? 'stdin' : path;
  return badInput({ rule: 'unreadable-input', message: `Cannot read ${file}: ${reason}.`, hint, file });
}

/** For a pipe that the parent left non-blocking. */
export function waitForPipe(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

function readChunk(descriptor: number): Buffer {
  for (;;) {
    try {
      return Buffer.from(scratch.subarray(0, readSync(descriptor, scratch)));
    } catch (error) {
      if (codeOf(error) === 'EOF') return Buffer.alloc(0);
      if (codeOf(error) !== 'EAGAIN') throw error;
      waitForPipe();
    }
  }
}

/** A whole file, or stdin for `-`. Stops reading as soon as the limit is passed. */
export function readBytes(path: string, limit: number): Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  let descriptor = 0;
  try {
    if (path !== STDIN) descriptor = openSync(path, 'r');
    for (let chunk = readChunk(descriptor); chunk.length > 0; chunk = readChunk(descriptor)) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(path, reasonOf(error), 'Check the path.');
  } finally {
    if (descriptor !== 0) closeSync(descriptor);
  }
  if (size > limit) throw unreadable(path, `it is over ${inMebibytes(limit)}`, 'Check that it is the right input.');
  return Buffer.concat(chunks);
}

export function textOf(bytes: Uint8Array, path: string): string {
  const text = decodeText(bytes);
  if (text === undefined) throw unreadable(path, 'it is neither UTF-8 nor UTF-16 text', 'Save it as UTF-8.');
  return text;
}

export function readText(path: string, limit: number): string {
  return textOf(readBytes(path, limit), path);
}

/** The old content stays until the new is whole, and a file that others could read does not hand its mode on. */
function replaceFile(file: string, content: string | Uint8Array): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx' });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Writes a file that only this user can read, for the flag that named it. */
export function writePrivate(file: string, content: string | Uint8Array, flag: string): void {
  try {
    // A link or a device, such as /dev/stdout, is written through.
    const isPlain = lstatSync(file, { throwIfNoEntry: false })?.isFile() ?? true;
    if (isPlain) replaceFile(file, content);
    else writeFileSync(file, content, { mode: 0o600 });
  } catch (error) {
    const message = `Cannot write ${file}: ${reasonOf(error)}.`;
    throw badInput({ rule: 'unwritable-output', message, hint: `Give ${flag} another path.`, file });
  }
}
