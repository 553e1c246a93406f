import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';

function makeFolder(onEnd: (remove: () => void) => void): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cnistrap-test-')));
  onEnd(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A folder that is removed when the current test ends. */
export function tempFolder(): string {
  return makeFolder(onTestFinished);
}

/** A folder for a whole file or `describe` block. Call it there, outside any test or hook. */
export function suiteFolder(): string {
  return makeFolder(afterAll);
}

/** Writes files by their paths inside `folder`. Content that is neither text nor bytes is written as JSON. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    const isWritable = typeof content === 'string' || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), isWritable ? content : JSON.stringify(content));
  }
  return folder;
}

export const folderWith = (files) => writeFiles(tempFolder(), files);
