import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { closest } from 'fastest-levenshtein';
import { isMap, isScalar, isSeq } from 'yaml';
import { badInput } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import { withDocuments } from '../../values/read.ts';
import { readPlainScalar } from '../../values/scalars.ts';
import { sourceOf } from '../../values/source.ts';
import { readText, STDIN } from '../files.ts';
import { flagName, type Setting } from './setting.ts';
import { SETTINGS, type SettingName, type Settings } from './table.ts';

const FORMAT_VERSION = '1';
const NAMES = Object.keys(SETTINGS) as SettingName[];
const EXPECTED = { text: 'one value', list: 'a value or a list of values', switch: 'true or false' };

function located(text: string, { path }: Setting, folder: string): string {
  if (!path || text === STDIN || isAbsolute(text)) return text;
  const beside = resolve(folder, text);
  // A bare word is a name, such as a profile's, even where a folder of that name exists.
  return path === 'always' || (/[./\\]/.test(text) && existsSync(beside)) ? beside : text;
}

function readValue(node: unknown, setting: Setting, folder: string): string | string[] | boolean | undefined {
  const nodes = isSeq(node) && setting.type === 'list' ? node.items : [node];
  if (!nodes.every(isScalar)) return undefined;
  const texts = nodes.map(({ value }) => located(String(value), setting, folder));
  if (setting.type === 'list') return texts;
  if (setting.type === 'text') return texts[0];
  const word = readPlainScalar(texts[0] ?? '');
  return typeof word === 'boolean' ? word : undefined;
}

/** Reads cnistrap.yaml. Scalars stay text, so that `version: 1.20` keeps its zero. */
export function readSettingsFile(file: string): Settings {
  const source = sourceOf(file, readText(file, LIMITS.valuesFileBytes));
  const fail = (offset: number, message: string, hint: string): never => {
    throw badInput({ rule: 'settings-file', message, hint, ...source.position(offset) });
  };

  const [first, second] = withDocuments(source, (documents) => documents, 'settings-file');
  if (second) fail(second.range[0], `${file} holds more than one YAML document.`, 'Join them into one.');
  const contents = first?.contents;
  if (!contents || (isScalar(contents) && !contents.value)) return {};
  if (!isMap(contents)) return fail(0, `${file} is not a mapping of settings.`, 'Write lines such as `timeout: 10m`.');

  const settings: Record<string, unknown> = {};
  for (const { key, value } of contents.items) {
    const written = String(key);
    const at = key.range[0];
    if (written === 'formatVersion') {
      const hint = `This cnistrap reads version ${FORMAT_VERSION}; use a newer cnistrap.`;
      if (String(value) !== FORMAT_VERSION) fail(at, `${file} has format version ${String(value)}.`, hint);
      continue;
    }
    const name =
      NAMES.find((each) => each === written || flagName(each) === written) ??
      fail(at, `${JSON.stringify(written)} is not a setting.`, `Did you mean ${closest(written, NAMES)}?`);
    if (!value || (isScalar(value) && value.type === 'PLAIN' && readPlainScalar(String(value)) === null)) continue;
    const setting: Setting = SETTINGS[name];
    settings[name] =
      readValue(value, setting, dirname(file)) ??
      fail(at, `${written} takes ${EXPECTED[setting.type]}.`, `See --${flagName(name)} in the command's --help.`);
  }
  return settings;
}
