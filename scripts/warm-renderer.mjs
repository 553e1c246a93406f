// Runs the bundled renderer once on stdin, then saves the code that V8 compiled on the way.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Script } from 'node:vm';

const inDist = (name) => new URL(`../dist/${name}`, import.meta.url);
const script = new Script(readFileSync(inDist('renderer.js'), 'utf8'), { filename: 'renderer.js' });
process.on('exit', () => writeFileSync(inDist('renderer.cache'), script.createCachedData()));
script.runInThisContext()(createRequire(import.meta.url), (name) => readFileSync(inDist(name), 'utf8'));
