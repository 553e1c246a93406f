import type { Cluster } from '../../model/cluster.ts';
import { dig, parseJson, textAt } from '../../model/data.ts';
import { refusal } from '../../model/errors.ts';
import { Kinds } from '../../model/kinds.ts';
import { idOf, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import { type HandOver, RECORD_FORMAT_VERSION } from '../../model/record.ts';
import type { Runtime } from '../../model/runtime.ts';

/** A cluster has one pod network, so it has one record, in a namespace that always exists. */
export const RECORD: ObjectRef = { ...Kinds.configMap, namespace: 'kube-system', name: 'cnistrap-hand-over' };
const KEY = 'record.json';

export function recordIn(configMap: KubeObject): HandOver {
  const record = parseJson(textAt(configMap, 'data', KEY) ?? '');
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

export async function readRecord(cluster: Cluster): Promise<HandOver | undefined> {
  const configMap = await cluster.get(RECORD);
  return configMap && recordIn(configMap);
}

export function timestamp({ clock }: Runtime): string {
  return new Date(clock.now()).toISOString();
}

export async function writeRecord(cluster: Cluster, record: HandOver): Promise<void> {
  const { name, namespace } = RECORD;
  await cluster.apply({
    ...Kinds.configMap,
    metadata: { name, namespace, labels: { 'app.kubernetes.io/managed-by': 'cnistrap' } },
    data: { [KEY]: `${JSON.stringify(record, null, 2)}\n` },
  });
}
