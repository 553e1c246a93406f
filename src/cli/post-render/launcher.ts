#!/usr/bin/env node
// The executable `cnistrap-post-render`. Compiling the renderer takes longer than running it, so the build
// leaves V8's compiled code beside it. Another version of Node.js ignores that and compiles as usual.
import { createRequire } from 'node:module';

// Importing Node's own modules as ES modules would load all that they export lazily.
const load = createRequire(import.meta.url);
const { readFileSync }: typeof import('node:fs') = load('node:fs');
const { Script }: typeof import('node:vm') = load('node:vm');
const beside = (name: string): URL => new URL(name, import.meta.url);

if (process.argv.includes('--help') || process.argv.includes('-h')) {
  process.argv.splice(2, 0, 'post-render');
  void import(beside('cnistrap.js').href);
} else {
  const read = (name: string): string => readFileSync(beside(name), 'utf8');
  const cachedData = readFileSync(beside('renderer.cache'));
  new Script(read('renderer.js'), { filename: 'renderer.js', cachedData }).runInThisContext()(load, read);
}
