import { existsSync } from 'node:fs';
import { badInput } from '../../common/errors.ts';
import type { Values } from '../../model/index.ts';
import { type Setting, variableName } from './setting.ts';
import { SETTINGS, type SettingName, type Settings } from './table.ts';

const DEFAULT_FILE = 'cnistrap.yaml';

function fromEnvironment(name: SettingName): string | string[] | boolean | undefined {
  const variable = variableName(name);
  const text = process.env[variable];
  if (!text) return undefined;
  const { type, ownCommas }: Setting = SETTINGS[name];
  if (type === 'text') return text;
  if (type === 'list') return ownCommas ? [text] : text.split(',').map((entry) => entry.trim());
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off)$/i.test(text)) return false;
  throw badInput({ rule: 'usage', message: `${variable} is neither true nor false.`, hint: 'Set it to 1 or 0.' });
}

/** Each named setting from its flag, else from the environment, else from the settings file. */
export async function resolveSettings(
  names: readonly SettingName[],
  flags: Settings,
  writes = false,
): Promise<Settings> {
  const file = flags.config ?? (process.env.CNISTRAP_CONFIG || (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined));
  const saved: Settings = file ? (await import('./file.ts')).readSettingsFile(file) : {};
  const settings: Values = {};
  const sources: Settings['sources'] = {};
  for (const name of names) {
    const ofEnvironment = flags[name] === undefined ? fromEnvironment(name) : undefined;
    const value = flags[name] ?? ofEnvironment ?? saved[name];
    if (value !== undefined) settings[name] = value;
    sources[name] =
      value === undefined || flags[name] !== undefined
        ? undefined
        : ofEnvironment === undefined
          ? `${name} in ${file}`
          : variableName(name);
  }
  const resolved = { ...settings, sources, settingsFile: file };
  if (file) await (await import('./notice.ts')).announceSettingsFile(resolved, flags, writes);
  return resolved;
}
