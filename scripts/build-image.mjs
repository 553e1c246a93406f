// Writes the image of `cnistrap export job` as an OCI archive: the executable, a Helm, and what they need to run.
// Usage: build-image.mjs [ARCHIVE [EXECUTABLE]]. Helm is $CNISTRAP_HELM, else the one on PATH.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execaSync } from 'execa';
import { create } from 'tar';
import { buildBundle, compile, root } from './compile.mjs';

const CERTIFICATES = '/etc/ssl/certs/ca-certificates.crt';
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const name = `localhost/cnistrap:${version}`;
const [archive = join(root, `dist/release/cnistrap-${version}-image.tar`), built] = process.argv.slice(2);

function fail(message) {
  console.error(message);
  process.exit(2);
}

function inFolder(path) {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

/** With this machine's libraries, at the paths where its loader looks for them. */
function addProgram(files, target, path) {
  copyFileSync(path, inFolder(join(files, 'usr/local/bin', target)));
  // ldd fails on a static program, which needs nothing more.
  const { stdout } = execaSync('ldd', [path], { reject: false });
  for (const [, soname, library] of stdout.matchAll(/^\s*(?:(\S+) => )?(\/.+) \(0x/gm))
    copyFileSync(
      library,
      inFolder(join(files, soname && !soname.startsWith('/') ? `lib/${soname}` : (soname ?? library))),
    );
}

function pack(folder, file) {
  create({ cwd: folder, file, sync: true, portable: true, mtime: new Date(0) }, ['.']);
}

const digestOf = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

function addBlob(layout, type, content) {
  const digest = digestOf(content);
  writeFileSync(inFolder(join(layout, 'blobs', ...digest.split(':'))), content);
  return { mediaType: `application/vnd.oci.image.${type}`, digest, size: Buffer.byteLength(content) };
}

function writeLayout(layout, layer) {
  const platform = { os: 'linux', architecture: process.arch === 'x64' ? 'amd64' : process.arch };
  const config = {
    ...platform,
    config: {
      User: '65532:65532',
      Entrypoint: ['cnistrap'],
      Env: ['PATH=/usr/local/bin', 'LD_LIBRARY_PATH=/lib', 'HOME=/tmp'],
    },
    rootfs: { type: 'layers', diff_ids: [digestOf(layer)] },
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: 'application/vnd.oci.image.manifest.v1+json',
    config: addBlob(layout, 'config.v1+json', JSON.stringify(config)),
    layers: [addBlob(layout, 'layer.v1.tar+gzip', gzipSync(layer, { level: 1 }))],
  };
  const annotations = { 'io.containerd.image.name': name, 'org.opencontainers.image.ref.name': version };
  const manifests = [{ ...addBlob(layout, 'manifest.v1+json', JSON.stringify(manifest)), platform, annotations }];
  writeFileSync(join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests }));
  writeFileSync(join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
}

if (process.platform !== 'linux') fail("The image is made of this machine's programs, so build it on Linux.");
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'helm'));
const helm = [process.env.CNISTRAP_HELM ?? onPath].flat().find(existsSync);
if (!helm) fail('The image needs Helm. Put it on PATH, or name it in CNISTRAP_HELM.');
if (!existsSync(CERTIFICATES)) fail(`The image needs ${CERTIFICATES}. Install the package ca-certificates.`);

const scratch = mkdtempSync(join(tmpdir(), 'cnistrap-image-'));
try {
  const [files, layout, layer, executable] = ['files', 'layout', 'layer.tar', 'cnistrap'].map((each) =>
    join(scratch, each),
  );
  if (!built) {
    buildBundle();
    compile(executable);
  }
  addProgram(files, 'cnistrap', built ?? executable);
  addProgram(files, 'helm', helm);
  copyFileSync(CERTIFICATES, inFolder(join(files, CERTIFICATES)));
  mkdirSync(join(files, 'tmp'));
  execaSync('chmod', ['-R', 'a+rX', files]);
  pack(files, layer);
  writeLayout(layout, readFileSync(layer));
  pack(layout, inFolder(archive));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
console.log(archive);
