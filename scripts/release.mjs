// Writes a release to dist/release: an archive for each platform, the chart, the image, the SBOM and checksums.
// Arguments narrow the platforms. Helm is $CNISTRAP_HELM, else the one on PATH.
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { execaSync } from 'execa';
import { create, extract } from 'tar';
import { billOfMaterials } from './bill-of-materials.mjs';
import { buildBundle, bunPackage, bunVersion, compile, executableName, root } from './compile.mjs';

const TARGETS = new Map([
  ['linux-x64', { platform: 'linux', arch: 'x64' }],
  ['linux-arm64', { platform: 'linux', arch: 'arm64' }],
  ['darwin-x64', { platform: 'darwin', arch: 'x64' }],
  ['darwin-arm64', { platform: 'darwin', arch: 'arm64' }],
  ['windows-x64', { platform: 'win32', arch: 'x64' }],
]);

const readJson = (file) => JSON.parse(readFileSync(join(root, file), 'utf8'));
const digestOf = (file, algorithm, encoding) => createHash(algorithm).update(readFileSync(file)).digest(encoding);

/** Through npm, so that its registry settings and cache apply, and only as package-lock.json pins it. */
function fetchRuntime(target, folder) {
  const name = bunPackage(target);
  const { stdout } = execaSync('npm', ['pack', '--json', `--pack-destination=${folder}`, `${name}@${bunVersion()}`]);
  const file = join(folder, JSON.parse(stdout)[0].filename);
  const pinned = readJson('package-lock.json').packages[`node_modules/${name}`]?.integrity;
  if (`sha512-${digestOf(file, 'sha512', 'base64')}` !== pinned) {
    throw new Error(`${name} does not match its checksum in package-lock.json.`);
  }
  extract({ file, cwd: folder, sync: true });
  return join(folder, 'package/bin', executableName('bun', target));
}

const manifest = readJson('package.json');
const inRelease = (ending) => join(root, 'dist/release', `cnistrap-${manifest.version}${ending}`);

function release(name) {
  const target = TARGETS.get(name);
  const isHost = bunPackage(target) === bunPackage(process);
  const scratch = mkdtempSync(join(tmpdir(), 'cnistrap-release-'));
  try {
    const executable = executableName('cnistrap', target);
    compile(join(scratch, executable), { target, runtime: isHost ? undefined : fetchRuntime(target, scratch) });
    const papers = ['LICENSE', 'dist/THIRD-PARTY-LICENSES.txt'];
    for (const paper of papers) copyFileSync(join(root, paper), join(scratch, basename(paper)));
    const options = { cwd: scratch, file: inRelease(`-${name}.tar.gz`), gzip: true, portable: true, sync: true };
    create(options, [executable, ...papers.map((paper) => basename(paper))]);
    if (isHost && process.platform === 'linux')
      execaSync(process.execPath, [
        join(root, 'scripts/build-image.mjs'),
        inRelease('-image.tar'),
        join(scratch, executable),
      ]);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : [...TARGETS.keys()];
const unknown = names.find((name) => !TARGETS.has(name));
if (unknown) {
  console.error(`There is no platform ${unknown}. Use: ${[...TARGETS.keys()].join(', ')}.`);
  process.exit(2);
}

const helm = process.env.CNISTRAP_HELM ?? 'helm';
if (execaSync(helm, ['version'], { reject: false }).failed) {
  console.error('A release needs Helm, for the chart and the image. Put it on PATH, or name it in CNISTRAP_HELM.');
  process.exit(2);
}

buildBundle();
const folder = join(root, 'dist/release');
mkdirSync(folder, { recursive: true });
names.forEach(release);
execaSync(helm, ['package', join(root, 'charts/calico'), '--destination', folder]);
const libraries = readJson('dist/sbom.cdx.json').components.map((each) => ({
  ...each,
  license: each.licenses?.[0].expression,
}));
writeFileSync(
  inRelease('.cdx.json'),
  billOfMaterials(manifest, [...libraries, { name: 'bun', version: bunVersion(), license: 'MIT' }]),
);
const sums = readdirSync(folder).map((file) => `${digestOf(join(folder, file), 'sha256', 'hex')}  ${file}\n`);
writeFileSync(join(folder, 'SHA256SUMS'), sums.join(''));
console.log(`${folder}:\n${sums.join('')}`.trimEnd());
