import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { extract } from 'tar';
import { onTestFinished } from 'vitest';
import { startRegistry } from './chart-servers.ts';
import { eventually } from './eventually.ts';
import { tempFolder } from './temp-folder.ts';
import { toolPath } from './tools.ts';

/** containerd asks no TLS of a registry on a node's own loopback. */
export const MIRROR = 'localhost:5000/mirror';

async function push(address, image, archive) {
  const [, name, tag] = /^[^/]+\/(.*):([^:]+)$/.exec(image);
  const folder = tempFolder();
  extract({ file: archive, cwd: folder, sync: true });
  async function blob(file, type) {
    const body = readFileSync(join(folder, file));
    const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`;
    const { headers } = await fetch(`http://${address}/v2/${name}/blobs/uploads/`, { method: 'POST' });
    await fetch(`${headers.get('location')}&digest=${digest}`, { method: 'PUT', body });
    return { mediaType: `application/vnd.oci.image.${type}`, digest, size: body.length };
  }
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = {
    schemaVersion: 2,
    mediaType,
    config: await blob('config.json', 'config.v1+json'),
    layers: [await blob('layer.tar', 'layer.v1.tar')],
  };
  const request = { method: 'PUT', headers: { 'content-type': mediaType }, body: JSON.stringify(manifest) };
  const answer = await fetch(`http://${address}/v2/${name}/manifests/${tag}`, request);
  if (!answer.ok) throw new Error(await answer.text());
}

/** Serves images from a real registry on each node. Returns a function that lists what was asked of them. */
export async function startMirror(lab, images, archiveOf) {
  const folder = tempFolder();
  const registry = await startRegistry(folder);
  for (const image of images) await push(registry.address, image, archiveOf(image));
  registry.stop();
  const config = join(folder, 'on-node.yaml');
  writeFileSync(
    config,
    readFileSync(join(folder, 'registry.yaml'), 'utf8').replace(registry.address, '127.0.0.1:5000'),
  );
  for (const node of lab.nodes) {
    const sh = (script) => lab.onNode(node, 'sh', ['-ec', script]);
    await sh(
      `${toolPath('docker-registry')} serve ${config} >${folder}/${node}.log 2>/dev/null & echo $! >/run/registry`,
    );
    onTestFinished(() => sh('kill $(cat /run/registry)').catch(() => {}));
    await eventually(() => sh('curl --silent --noproxy "*" 127.0.0.1:5000/v2/'));
  }
  return () => {
    const log = lab.nodes.map((node) => readFileSync(join(folder, `${node}.log`), 'utf8')).join('');
    const asked = Array.from(
      log.matchAll(/\/v2\/(\S+)\/manifests\/(?!sha256)([^\s?]+)/g),
      ([, name, tag]) => `localhost:5000/${name}:${tag}`,
    );
    return [...new Set(asked)].sort();
  };
}
