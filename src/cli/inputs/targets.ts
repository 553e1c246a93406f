import { badInput } from '../../model/errors.ts';
import { WORKLOAD_NAME } from '../../model/names.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';

export function targetNames({ target = [] }: Settings): string[] {
  const names = commaSeparated(target);
  const malformed = names.find((name) => !WORKLOAD_NAME.test(name));
  if (malformed === undefined) return names;
  const message = `--target ${JSON.stringify(malformed)} is not Kind/name.`;
  throw badInput({ rule: 'usage', message, hint: 'Write it as in Deployment/my-operator.' });
}
