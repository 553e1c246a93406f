import { otherControllers } from '../../checks/guards/controllers.ts';
import { throwIfRefused } from '../../checks/policy.ts';
import { dig } from '../../common/data.ts';
import { refusal } from '../../common/errors.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { idOf, isCrd, isCustomResource, refIn, refOf } from '../../manifests/objects.ts';
import { isKept, isSameRelease } from '../../manifests/ownership.ts';
import { readObjects } from '../../manifests/stream.ts';
import { replicasOf } from '../../manifests/workloads.ts';
import type {
  Cluster,
  HandOver,
  KubeObject,
  ObjectRef,
  Plugin,
  Policy,
  ProfileSource,
  ReleaseName,
  RunningRelease,
  Runtime,
} from '../../model/index.ts';
import { isOperator } from '../../patch/roles.ts';
import { pluginNamed } from '../../plugins/registry.ts';
import { RECORD_FORMAT_VERSION, timestamp } from '../../release/record.ts';
import { identityOf, profileOf, type Wanted } from '../../release/running.ts';
import { inBatches, type Session } from '../api.ts';
import { readControllers } from '../prepare/live.ts';
import { readRecord } from '../release/record.ts';
import { findReleases } from '../release/revisions.ts';
import { requireRunning } from '../release/running.ts';

/** What an uninstall is going to remove. */
export interface Removal extends ReleaseName {
  plugin: Plugin;
  /** Absent when only the last steps of an interrupted uninstall remain. */
  running?: RunningRelease;
  record: HandOver;
  /** In the order of their deletion. */
  resources: ObjectRef[];
  hookJobs: ObjectRef[];
  /** Those that will lose their network. */
  pods: number;
  /** The names of the plugin's CRDs. */
  crds: string[];
}

async function countPodsOnNetwork(cluster: Cluster): Promise<number> {
  const slim = ({ spec }: KubeObject): KubeObject => ({
    ...Kinds.pod,
    metadata: { name: '' },
    onHost: dig(spec, 'hostNetwork'),
  });
  const pods = await cluster.list({ ...Kinds.pod, fieldSelector: 'status.phase=Running', slim });
  return pods.filter(({ onHost }) => !onHost).length;
}

function ownCrdNames({ objects, stored }: RunningRelease): string[] {
  const files = (stored.chart.files ?? []).filter(({ name }) => /^crds\/.*\.(ya?ml|json)$/.test(name));
  const shipped = files.flatMap(({ name, data }) => readObjects(Buffer.from(data ?? '', 'base64').toString(), name));
  return [...objects, ...shipped].filter(isCrd).map(({ metadata }) => metadata.name);
}

async function crdsOf(cluster: Cluster, plugin: Plugin, own: readonly string[]): Promise<string[]> {
  const names = (await cluster.list({ ...Kinds.crd, metadataOnly: true })).map(({ metadata }) => metadata.name);
  return names.filter(
    (name) => own.includes(name) || plugin.lifecycle.crdGroups?.some((group) => name.endsWith(`.${group}`)),
  );
}

function checkOperatorRuns(running: RunningRelease, live: readonly KubeObject[], profiles: ProfileSource): void {
  const profile = profileOf(running, profiles.builtIn);
  const operator = live.find((each) => isOperator({ plugin: running.plugin, profile }, each));
  if (!operator || replicasOf(operator) > 0 || !live.some(isCustomResource)) return;
  const message = `${idOf(operator)} is paused, and only it can take the network down in order.`;
  throw refusal({ rule: 'paused', message, hint: 'Run `cnistrap resume` first.' });
}

function recordOf(
  { record, release, namespace, plugin, stored }: RunningRelease,
  crds: string[],
  runtime: Runtime,
): HandOver {
  return {
    formatVersion: RECORD_FORMAT_VERSION,
    release,
    namespace,
    plugin: plugin.name,
    profile: plugin.name,
    chart: identityOf(stored.chart.metadata),
    targets: [],
    taken: [],
    taints: {},
    owners: [],
    toolVersion: runtime.toolVersion,
    ...record,
    state: 'uninstalling',
    crds: record?.crds ?? crds,
    updatedAt: timestamp(runtime),
  };
}

async function lastSteps(cluster: Cluster): Promise<Removal | undefined> {
  const record = await readRecord(cluster);
  if (record?.state !== 'uninstalling') return undefined;
  const { release, namespace } = record;
  if ((await findReleases(cluster, namespace)).some((each) => isSameRelease(each, record))) return undefined;
  const plugin = pluginNamed(record.plugin);
  const crds = await crdsOf(cluster, plugin, record.crds ?? []);
  return { release, namespace, plugin, record, resources: [], hookJobs: [], pods: 0, crds };
}

export async function planRemoval(wanted: Wanted & { policy: Policy }, session: Session): Promise<Removal> {
  const { cluster, profiles, runtime } = session;
  const rest = await lastSteps(cluster);
  if (rest) return rest;

  const running = await requireRunning(cluster, wanted);
  const { release, namespace, plugin, objects, stored } = running;
  const locate = (object: KubeObject): ObjectRef => refIn(namespace, object);
  const live = (await inBatches(objects, (object) => cluster.get(locate(object)))).flatMap((object) => object ?? []);
  throwIfRefused(otherControllers(running, live, await readControllers(cluster)), wanted.policy);
  checkOperatorRuns(running, live, profiles);

  const hooks = (stored.hooks ?? []).filter(({ events = [] }) => events.some((event) => event.endsWith('-delete')));
  const crds = await crdsOf(cluster, plugin, [...ownCrdNames(running), ...(running.record?.crds ?? [])]);
  return {
    release,
    namespace,
    plugin,
    running,
    crds,
    resources: plugin.lifecycle.teardown ?? live.filter((each) => isCustomResource(each) && !isKept(each)).map(refOf),
    record: recordOf(running, crds, runtime),
    hookJobs: hooks
      .flatMap(({ manifest }) => readObjects(manifest))
      .filter(({ kind }) => kind === 'Job')
      .map(locate),
    pods: await countPodsOnNetwork(cluster),
  };
}
