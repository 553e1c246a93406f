import { isDeepStrictEqual } from 'node:util';
import { Kinds, RECORD } from '../../manifests/kinds.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import type { Cluster, HandOver, Runtime } from '../../model/index.ts';
import { RECORD_KEY, recordIn, timestamp } from '../../release/record.ts';

export async function readRecord(cluster: Cluster): Promise<HandOver | undefined> {
  const configMap = await cluster.get(RECORD);
  return configMap && recordIn(configMap);
}

export async function writeRecord(cluster: Cluster, record: HandOver): Promise<void> {
  const { name, namespace } = RECORD;
  await cluster.apply({
    ...Kinds.configMap,
    metadata: { name, namespace, labels: { 'app.kubernetes.io/managed-by': 'cnistrap' } },
    data: { [RECORD_KEY]: `${JSON.stringify(record, null, 2)}\n` },
  });
}

function essenceOf(record: HandOver | undefined): unknown {
  return JSON.parse(
    JSON.stringify({
      ...record,
      updatedAt: undefined,
      toolVersion: undefined,
      revision: undefined,
      defaulted: undefined,
    }),
  );
}

/** Records how the wait ended. A record that already says so is not touched. */
export async function concludeRecord(
  cluster: Cluster,
  record: HandOver,
  state: HandOver['state'],
  runtime: Runtime,
): Promise<HandOver> {
  const stored = await readRecord(cluster);
  // Another run may have begun something else during the wait.
  const isNewer = stored !== undefined && stored.updatedAt > record.updatedAt && stored.updatedAt <= timestamp(runtime);
  if (isNewer && (stored.state === 'uninstalling' || !isSameRelease(stored, record))) return stored;
  const live = stored && isSameRelease(stored, record) ? stored : undefined;
  const now = timestamp(runtime);
  const provenAt = live?.provenAt ?? record.provenAt ?? (state === 'handed-over' ? now : undefined);
  const latest = isNewer ? stored : record;
  const concluded = { ...latest, state, provenAt, updatedAt: now };
  if (live && isDeepStrictEqual(essenceOf(live), essenceOf(concluded))) return live;
  await writeRecord(cluster, concluded);
  return concluded;
}
