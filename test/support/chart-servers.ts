import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { eventually } from './eventually.ts';
import { toolPath } from './tools.ts';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

/** Serves a folder as a chart repository, on loopback. */
export async function startRepository(folder, admits = (_request) => true) {
  const server = createServer(async (request, response) => {
    if (!admits(request)) return response.writeHead(401).end();
    const content = await readFile(join(folder, basename(request.url.split('?')[0]))).catch(() => {});
    response.writeHead(content ? 200 : 404).end(content);
  });
  return { url: `http://${await listen(server)}`, stop: () => server.close() };
}

/** Starts a real OCI registry that keeps its data in `folder`, on loopback. */
export async function startRegistry(folder) {
  const spare = createServer();
  const address = await listen(spare);
  await once(spare.close(), 'close');
  const config = join(folder, 'registry.yaml');
  const storage = { filesystem: { rootdirectory: join(folder, 'registry') } };
  writeFileSync(config, `version: 0.1\nstorage: ${JSON.stringify(storage)}\nhttp: {addr: "${address}"}\n`);
  const registry = execa(toolPath('docker-registry'), ['serve', config], { reject: false, stdio: 'ignore' });
  await eventually(async () => (await fetch(`http://${address}/v2/`)).ok);
  return { address, stop: () => registry.kill() };
}
