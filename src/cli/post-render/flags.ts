import { parseArgs } from 'node:util';
import { badInput, type ExitCode, messageOf } from '../../common/errors.ts';
import { resolveSettings } from '../settings/resolve.ts';
import { flagName, type Setting } from '../settings/setting.ts';
import { POST_RENDER_SETTINGS, SETTINGS, type Settings } from '../settings/table.ts';
import { runPostRender } from './run.ts';

/** Helm starts the renderer on every run, so its flags are read without loading the whole command line. */
function readFlags(args: string[]): Settings {
  if (args.length === 0) return {};
  const options = POST_RENDER_SETTINGS.map((name) => {
    const { type, short }: Setting = SETTINGS[name];
    const option = {
      type: type === 'switch' ? 'boolean' : 'string',
      multiple: type === 'list',
      ...(short && { short }),
    } as const;
    return [flagName(name), option] as const;
  });
  try {
    const { values } = parseArgs({ args, options: Object.fromEntries(options) });
    return Object.fromEntries(POST_RENDER_SETTINGS.map((name) => [name, values[flagName(name)]]));
  } catch (error) {
    throw badInput({ rule: 'usage', message: messageOf(error), hint: 'See `cnistrap post-render --help`.' });
  }
}

export function renderWithFlags(args: string[]): Promise<ExitCode> {
  return runPostRender(async () => {
    const flags = readFlags(args);
    // A job is all that its renderer may go by: `install` has read the environment and the settings file.
    return flags.job ? flags : resolveSettings(POST_RENDER_SETTINGS, flags);
  });
}

export async function startPostRender(args: string[]): Promise<ExitCode> {
  if (!args.includes('--help') && !args.includes('-h')) return renderWithFlags(args);
  return (await import('../program.ts')).runProgram(['post-render', '--help']);
}
