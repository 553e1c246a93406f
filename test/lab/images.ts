import { createHash } from 'node:crypto';
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { create } from 'tar';
import { toolPath } from './tools/index.ts';

/** On every real node. Both names are one image, of busybox, curl and jq, which is also the pod sandbox. */
export const busyboxImage = 'lab.test/busybox:1';
const labnetImage = 'lab.test/labnet:1';

/** Every image has busybox too. */
export interface ImageContent {
  tags: string[];
  /** The machine's programs, by their path in the image. Their libraries come with them. */
  programs?: Record<string, string>;
  scripts?: Record<string, string>;
  /** The machine's folders, copied to the same path. */
  folders?: string[];
  entrypoint?: string[];
}

/** The path of an archive in the folder CNISTRAP_LAB_IMAGES, if it is there. */
export function imageArchive(name: string): string | undefined {
  const folder = process.env.CNISTRAP_LAB_IMAGES;
  return folder ? [`${name}.tar`, name].map((file) => resolve(folder, file)).find(existsSync) : undefined;
}

function inFolder(path: string): string {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

async function addProgram(root: string, target: string, path: string): Promise<void> {
  copyFileSync(path, inFolder(join(root, target)));
  // ldd fails on a static program, which needs nothing more.
  const { stdout } = await execa('ldd', [path], { reject: false });
  for (const [, name, library] of stdout.matchAll(/^\s*(?:(\S+) => )?(\/.+) \(0x/gm)) {
    const isLoader = !name || name.startsWith('/');
    copyFileSync(library, inFolder(join(root, isLoader ? (name ?? library) : `lib/${name}`)));
  }
}

async function fillRoot(root: string, { programs = {}, scripts = {}, folders = [] }: ImageContent): Promise<void> {
  const all = { 'bin/busybox': toolPath('busybox'), 'bin/jq': toolPath('jq'), ...programs };
  for (const [target, path] of Object.entries(all)) await addProgram(root, target, path);
  for (const [target, text] of Object.entries(scripts))
    writeFileSync(inFolder(join(root, target)), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  for (const folder of folders) cpSync(folder, join(root, folder), { recursive: true, verbatimSymlinks: true });
  const { stdout: applets } = await execa(toolPath('busybox'), ['--list'], { lines: true });
  for (const applet of applets) {
    if (!existsSync(join(root, 'bin', applet))) symlinkSync('busybox', join(root, 'bin', applet));
  }
  mkdirSync(join(root, 'tmp'));
  await execa('chmod', ['-R', 'a+rX', root]);
  await execa('chmod', ['1777', join(root, 'tmp')]);
}

/** Builds an image archive from the machine's own programs, so that nodes need no registry. */
export async function buildImage(archive: string, content: ImageContent): Promise<string> {
  const work = `${archive}.work`;
  await fillRoot(join(work, 'root'), content);
  create({ cwd: join(work, 'root'), file: join(work, 'layer.tar'), sync: true }, ['.']);

  const digest = createHash('sha256').update(readFileSync(join(work, 'layer.tar')));
  const start = content.entrypoint ? { Entrypoint: content.entrypoint } : { Cmd: ['sleep', 'inf'] };
  const config = {
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: { Env: ['PATH=/usr/local/bin:/bin', 'LD_LIBRARY_PATH=/lib'], ...start },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest.digest('hex')}`] },
  };
  const manifest = [{ Config: 'config.json', RepoTags: content.tags, Layers: ['layer.tar'] }];
  writeFileSync(join(work, 'config.json'), JSON.stringify(config));
  writeFileSync(join(work, 'manifest.json'), JSON.stringify(manifest));
  create({ cwd: work, file: archive, sync: true }, ['manifest.json', 'config.json', 'layer.tar']);
  rmSync(work, { recursive: true });
  return archive;
}

export function buildLabImage(folder: string, moreTags: string[] = []): Promise<string> {
  return buildImage(join(folder, 'image.tar'), {
    tags: [busyboxImage, labnetImage, ...moreTags],
    programs: { 'bin/curl': toolPath('curl') },
  });
}
