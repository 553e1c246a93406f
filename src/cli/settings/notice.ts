import { resolve } from 'node:path';
import { redact } from '../../common/secrets.ts';
import { printable } from '../../common/text.ts';
import { ask } from '../confirm.ts';
import { printAside } from '../terminal.ts';
import type { SettingName, Settings } from './table.ts';

/** They make cnistrap run a program that the file chooses: a kubeconfig can name one too. */
const RUN_PROGRAMS: SettingName[] = ['postRenderer', 'helm', 'kubeconfig'];
const STEER_WRITES: SettingName[] = [
  'allow',
  'apply',
  'insecureSkipTlsVerify',
  'acceptVersion',
  'yes',
  'deleteCrds',
  'kubeContext',
  'outputFile',
  'writeValues',
];

/** A cnistrap.yaml is found without being asked for, perhaps in someone else's repository, so what it decides is said first. */
export async function announceSettingsFile(settings: Settings, flags: Settings, writes: boolean): Promise<void> {
  const { settingsFile: file, sources = {} } = settings;
  const fromFile = (names: SettingName[]): SettingName[] =>
    names.filter((name) => settings[name] && sources[name] === `${name} in ${file}`);
  const dangerous = fromFile([...STEER_WRITES, ...RUN_PROGRAMS]);
  if (!file || (dangerous.length === 0 && (!writes || flags.quiet))) return;
  const listed = dangerous.map((name) => `${name}: ${redact(String(settings[name]))}`).join('; ');
  printAside(`${printable(`Using the settings in ${resolve(file)}${listed && `, with ${listed}`}`)}\n`);

  const wasNamed = flags.config ?? process.env.CNISTRAP_CONFIG;
  const matters = (writes ? dangerous : fromFile(RUN_PROGRAMS)).length > 0;
  if (matters && !wasNamed && !flags.yes && process.stdin.isTTY) await ask('Use these settings?');
}
