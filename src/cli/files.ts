import { isUtf8 } from 'node:buffer';
import {
  chmodSync,
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { badInput, type CnistrapError, messageOf } from '../common/errors.ts';
import { inMebibytes } from '../common/limits.ts';
import { decodeText } from '../common/text.ts';

export const STDIN = '-';
const FIRST_READ = 128 * 1024;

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

function readSome(descriptor: number, buffer: Buffer, offset: number): number {
  for (;;) {
    try {
      return readSync(descriptor, buffer, offset, buffer.length - offset, null);
    } catch (error) {
      if (codeOf(error) === 'EOF') return 0;
      if (codeOf(error) !== 'EAGAIN') throw error;
      waitForPipe();
    }
  }
}

/** Reads until the input ends or `most` bytes are in. Room that is never written to costs no memory. */
function readAtMost(descriptor: number, most: number): Buffer {
  let buffer = Buffer.allocUnsafe(Math.min(most, (fstatSync(descriptor).size || FIRST_READ) + 1));
  let size = 0;
  for (let read = -1; read !== 0 && size < most; size += read) {
    if (size === buffer.length) {
      const full = buffer;
      buffer = Buffer.allocUnsafe(most);
      full.copy(buffer);
    }
    read = readSome(descriptor, buffer, size);
  }
  return buffer.subarray(0, size);
}

/** A whole file, or stdin for `-`. Stops reading as soon as the limit is passed. */
export function readBytes(path: string, limit: number): Buffer {
  let descriptor = 0;
  let bytes: Buffer;
  try {
    if (path !== STDIN) descriptor = openSync(path, 'r');
    bytes = readAtMost(descriptor, limit + 1);
  } catch (error) {
    throw unreadable(path, reasonOf(error), 'Check the path.');
  } finally {
    if (descriptor !== 0) closeSync(descriptor);
  }
  if (bytes.length > limit)
    throw unreadable(path, `it is over ${inMebibytes(limit)}`, 'Check that it is the right input.');
  return bytes;
}

export function textOf(bytes: Uint8Array, path: string): string {
  const text = decodeText(bytes);
  if (text.includes('\ufffd') && !isUtf8(bytes))
    throw unreadable(path, 'it is neither UTF-8 nor UTF-16 text', 'Save it as UTF-8.');
  return text;
}

export function readText(path: string, limit: number): string {
  return textOf(readBytes(path, limit), path);
}

/** The old content stays until the new is whole, and a file that others could read does not hand its mode on. */
function replaceFile(file: string, content: string | Uint8Array): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx', flush: true });
    renameSync(draft, file);
  } catch (error) {
    // A file that is mounted by itself, or lies in a closed folder, can only be written in place.
    if (!['EBUSY', 'EACCES', 'EROFS'].includes(String(codeOf(error))) || !existsSync(file)) throw error;
    chmodSync(file, 0o600);
    writeFileSync(file, content);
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
