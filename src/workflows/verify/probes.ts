import { failure, hasStatus, messageOf } from '../../common/errors.ts';
import { someOf } from '../../common/text.ts';
import { indexEvents } from '../../diagnosis/causes/events.ts';
import { faultOf } from '../../diagnosis/causes/pod-faults.ts';
import { LIFETIME_SECONDS, PROBE_LABEL } from '../../diagnosis/traffic/probes.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { refOf } from '../../manifests/objects.ts';
import type { KubeObject, Pod, Problem, Runtime } from '../../model/index.ts';
import type { Session } from '../api.ts';
import { warningsIn } from '../diagnose/observe.ts';

const POLL_MS = 250;
const START_MS = 90_000;
/** A plugin that has only just come up may fail a sandbox or a pull once. */
const FAULT_MS = 10_000;
const ACCOUNT_MS = 15_000;
const REMOVAL_MS = 15_000;

async function pause({ clock, signal }: Runtime): Promise<void> {
  await clock.sleep(POLL_MS, signal);
  signal.throwIfAborted();
}

/** Applying, unlike creating, can be repeated when an answer is lost. */
export async function startPod({ cluster, runtime }: Session, pod: KubeObject): Promise<void> {
  for (const limit = runtime.clock.now() + ACCOUNT_MS; ; await pause(runtime)) {
    try {
      await cluster.apply(pod);
      return;
    } catch (error) {
      // A new namespace gets its service account a moment later.
      if (!hasStatus(error, 403) || !/serviceaccount/.test(messageOf(error)) || runtime.clock.now() > limit)
        throw error;
    }
  }
}

/** Waits for the probes of one role. Those that get stuck come back as findings. */
export async function awaitProbes(
  { cluster, runtime }: Session,
  { namespace, role, expected }: { namespace: string; role: string; expected: number },
  isDone: (pod: Pod) => boolean,
): Promise<{ done: Pod[]; findings: Problem[] }> {
  const started = runtime.clock.now();
  for (; ; await pause(runtime)) {
    const pods = await cluster.list<Pod>({ ...Kinds.pod, namespace, labelSelector: `${PROBE_LABEL}=${role}` });
    const done = pods.filter(isDone);
    const waited = runtime.clock.now() - started;
    if (done.length === expected) return { done, findings: [] };
    if (pods.length < expected) {
      const message = 'A probe was deleted before it had finished.';
      throw failure({ rule: 'probe-failed', message, hint: 'Run the command again.' });
    }
    if (waited < FAULT_MS) continue;

    const eventsOf = indexEvents(await warningsIn(cluster, namespace));
    const stuck = pods
      .filter((pod) => !isDone(pod))
      .map((pod) => ({ pod, fault: faultOf(pod, eventsOf(pod), started) }));
    if (waited < START_MS && stuck.some(({ fault }) => !fault || fault.rule === 'pod-not-ready')) continue;
    const { fault } = stuck[0] ?? {};
    const nodes = someOf(
      stuck.map(({ pod }) => pod.spec?.nodeName ?? ''),
      6,
    );
    const ofImage = fault?.rule === 'image-pull' || fault?.rule === 'crash-loop';
    const hint = ofImage
      ? 'Give --image a busybox image that the nodes can pull.'
      : (fault?.hint ?? 'Run `cnistrap doctor`.');
    const message = `The probe on ${nodes} ${fault?.trouble ?? 'does not finish'}.`;
    return { done, findings: [{ rule: 'probe-failed', message, hint, evidence: fault?.evidence }] };
  }
}

/** Removes the namespaces of runs that were killed outright. */
export async function sweep({ cluster, runtime }: Session, namespaces: readonly KubeObject[]): Promise<void> {
  const probes = namespaces.filter(
    ({ metadata }) => metadata.labels?.[PROBE_LABEL] && metadata.name.startsWith('cnistrap-verify-'),
  );
  for (const probe of probes) {
    const created = (await cluster.get(refOf(probe)))?.metadata.creationTimestamp ?? '';
    if (runtime.clock.now() - Date.parse(created) > LIFETIME_SECONDS * 1000) await cluster.delete(refOf(probe));
  }
}

/** Runs after a timeout or a signal too. It never throws, so that it cannot hide why the run ended. */
export async function removeProbeNamespace(
  { cluster, runtime: { clock, progress } }: Session,
  name: string,
): Promise<Problem[]> {
  const cleaner = cluster.forCleanup();
  const namespace = { ...Kinds.namespace, name };
  let reason = 'it is still terminating, as namespaces do while an APIService is down';
  try {
    progress.waiting('Removing the probes');
    await cleaner.delete(namespace);
    // Pods that are gone before the namespace controller looks spare it a second round.
    const pods = await cleaner.list({ ...Kinds.pod, namespace: name, metadataOnly: true });
    await Promise.all(pods.map((pod) => cleaner.delete(refOf(pod))));
    for (const limit = clock.now() + REMOVAL_MS; clock.now() < limit; await clock.sleep(POLL_MS)) {
      if (!(await cleaner.get(namespace))) return [];
    }
  } catch (error) {
    reason = messageOf(error);
  }
  const message = `The probes' namespace ${name} is not gone yet: ${reason}.`;
  progress.say(message);
  return [{ rule: 'probe-leftovers', message, hint: `If it stays, run \`kubectl delete namespace ${name}\`.` }];
}
