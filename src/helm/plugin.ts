import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, extname, join } from 'node:path';
import { stringify } from 'yaml';
import { type HelmProcess, helmFailure, runHelm } from './process.ts';

export const PLUGIN_NAME = 'cnistrap';

/** The first of the folders in which this Helm looks for plugins. */
export async function pluginsFolder(helm: HelmProcess): Promise<string> {
  const { stdout, error } = await runHelm(helm, ['env', 'HELM_PLUGINS']);
  if (error) throw helmFailure('name its plugins folder', error);
  return stdout.trim().split(delimiter)[0] ?? '';
}

/** Writes the Helm 4 plugin that runs `renderer`, replacing an earlier one. */
export function writePlugin(plugins: string, renderer: readonly string[], version: string): string {
  const folder = join(plugins, PLUGIN_NAME);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });

  // Helm splits the command at spaces, and then expands variables in it and in its arguments.
  const [command, ...args] = renderer.map((word, index) => {
    if (!(index === 0 ? /[ $]/ : /\$/).test(word)) return word;
    const link = `renderer-${index}${extname(word)}`;
    symlinkSync(word, join(folder, link));
    return `$HELM_PLUGIN_DIR/${link}`;
  });
  const manifest = {
    apiVersion: 'v1',
    type: 'postrenderer/v1',
    name: PLUGIN_NAME,
    version,
    runtime: 'subprocess',
    runtimeConfig: { platformCommand: [{ command, args }] },
  };
  writeFileSync(join(folder, 'plugin.yaml'), stringify(manifest));
  return folder;
}
