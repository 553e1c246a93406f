import { toolVersion } from 'cnistrap:version';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ExitCode, failure } from '../../common/errors.ts';
import { PLUGIN_NAME, pluginsFolder, writePlugin } from '../../helm/plugin.ts';
import { helmVersion } from '../../helm/process.ts';
import { reasonOf } from '../files.ts';
import { helmProcess, rendererCommand } from '../helm.ts';
import { withRuntime } from '../runtime.ts';
import type { Invocation } from '../specs/spec.ts';
import { print } from '../terminal.ts';

function changing<T>(plugins: string, change: () => T): T {
  try {
    return change();
  } catch (error) {
    const message = `Helm's plugins folder ${plugins} cannot be changed: ${reasonOf(error)}.`;
    throw failure({ rule: 'unwritable-output', message, hint: 'Set HELM_PLUGINS to a folder of your own.' }, error);
  }
}

export function installPlugin({ settings }: Invocation): Promise<ExitCode> {
  return withRuntime(settings, async (runtime) => {
    const helm = helmProcess(settings, runtime);
    const { major, text } = await helmVersion(helm);
    if (major < 4) {
      await print(`Helm ${text} needs no plugin, and none was installed. Use: --post-renderer cnistrap-post-render\n`);
      return ExitCode.done;
    }
    const plugins = await pluginsFolder(helm);
    const folder = changing(plugins, () => writePlugin(plugins, rendererCommand(), toolVersion));
    await print(`Installed the plugin in ${folder}. Use: --post-renderer ${PLUGIN_NAME}\n`);
    runtime.progress.say(
      'Helm 3 cannot read this plugin: if it shares the folder, give one of them its own HELM_PLUGINS.',
    );
    return ExitCode.done;
  });
}

export function uninstallPlugin({ settings }: Invocation): Promise<ExitCode> {
  return withRuntime(settings, async (runtime) => {
    const plugins = await pluginsFolder(helmProcess(settings, runtime));
    const folder = join(plugins, PLUGIN_NAME);
    const present = existsSync(folder);
    changing(plugins, () => rmSync(folder, { recursive: true, force: true }));
    await print(present ? `Removed the plugin from ${folder}.\n` : `The plugin is not installed in ${plugins}.\n`);
    return ExitCode.done;
  });
}
