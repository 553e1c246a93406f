import { dig, parseJson, textAt } from '../common/data.ts';
import { refusal } from '../common/errors.ts';
import { Kinds } from '../manifests/kinds.ts';
import { idOf } from '../manifests/objects.ts';
import type { KubeObject, ObjectRef } from '../model/objects.ts';
import type { HandOver } from '../model/record.ts';
import type { Runtime } from '../model/runtime.ts';

/** A cluster has one pod network, so it has one record, in a namespace that always exists. */
export const RECORD: ObjectRef = { ...Kinds.configMap, namespace: 'kube-system', name: 'cnistrap-hand-over' };
export const RECORD_KEY = 'record.json';

export function recordIn(configMap: KubeObject): HandOver {
  const record = parseJson(textAt(configMap, 'data', RECORD_KEY) ?? '');
  const version = dig(record, 'formatVersion');
  const whole = ['release', 'namespace', 'plugin', 'profile'].every((field) => textAt(record, field));
  if (version === RECORD_FORMAT_VERSION && whole) return record as HandOver;
  const newer = typeof version === 'number' && version > RECORD_FORMAT_VERSION;
  throw refusal({
    rule: 'record-unreadable',
    object: idOf(RECORD),
    message: newer
      ? `The hand-over record has format version ${version}, from a newer cnistrap.`
      : 'The hand-over record is damaged.',
    hint: newer
      ? 'Use that cnistrap.'
      : 'Delete the ConfigMap and run `cnistrap install`, which writes it again from the release.',
  });
}

export function timestamp({ clock }: Runtime): string {
  return new Date(clock.now()).toISOString();
}

export const RECORD_FORMAT_VERSION = 1;
