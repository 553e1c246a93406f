import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Whether this is the single executable, which carries its own runtime. */
const isSingleExecutable = /\$bunfs|~BUN/.test(process.argv[1] ?? '');

/** The command that runs this installation's post-renderer. Windows cannot run a script, so Node.js is named. */
export function rendererCommand(): string[] {
  if (isSingleExecutable) return [process.execPath, 'post-render'];
  return [process.execPath, join(dirname(realpathSync(process.argv[1] ?? '')), 'cnistrap-post-render.js')];
}
