// Builds the package when npm installs it from a clone or a git URL, or packs it.
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

// For a global install from git, npm hands --global on to the install that should fetch the build tools.
if (!existsSync('node_modules/esbuild') || !existsSync('node_modules/typescript')) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_config_(global|location|(local_|global_)?prefix)$/i.test(name),
    ),
  );
  execSync('npm ci --global=false --include=dev --include=optional --ignore-scripts --dry-run=false', {
    env,
    stdio: ['ignore', 2, 2],
  });
}
execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: ['ignore', 2, 2] });

// That same stray install links npm's temporary clone into the global folder, where the package is about to be
// unpacked and would vanish with the clone. The link goes once the stray install, which sets this variable, is over.
const { npm_config_global_prefix: prefix = '', npm_package_name: name = '', _PACOTE_NO_PREPARE_: stray } = process.env;
const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
const clone = realpathSync('.');
if (!stray && /_cacache.tmp.git-clone/.test(clone) && existsSync(installed) && realpathSync(installed) === clone) {
  unlinkSync(installed);
  mkdirSync(installed);
}
