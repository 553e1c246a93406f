import { absentIfForbidden, CnistrapError, ExitCode } from '../../common/errors.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { refOf } from '../../manifests/objects.ts';
import { referencesOf, secretsIn } from '../../manifests/pod-spec.ts';
import type { Clock, Cluster, LogSource, Pod } from '../../model/index.ts';

/** The API server waits half a minute for a kubelet that it cannot reach. */
const PATIENCE_MS = 5000;

/** A container's last lines; undefined when its kubelet does not give them. */
export async function readLog(
  cluster: Cluster,
  clock: Clock,
  { pod, container, previous }: LogSource,
  tailLines: number,
  sinceSeconds?: number,
): Promise<string | undefined> {
  const tail = (ofPrevious: boolean): Promise<string | undefined> =>
    cluster.logs(refOf(pod), { container, tailLines, sinceSeconds, previous: ofPrevious }).then(
      (text) => (text.startsWith('unable to retrieve container logs') ? undefined : text),
      (error: unknown) => {
        if (error instanceof CnistrapError && error.exitCode === ExitCode.failed) return undefined;
        throw error;
      },
    );
  // The container may have been restarted or cleared away since its status was read.
  const either = async (): Promise<string | undefined> =>
    sinceSeconds ? tail(false) : (await tail(previous)) || tail(!previous);
  const answered = new AbortController();
  const tooSlow = clock.sleep(PATIENCE_MS, answered.signal).then(() => undefined);
  return Promise.race([either(), tooSlow]).finally(() => answered.abort());
}

/** The secrets that these pods were given, so that they can be struck from whatever the pods have printed. */
export async function secretsOf(cluster: Cluster, pods: readonly Pod[]): Promise<string[]> {
  const ofPod = async (slim: Pod): Promise<string[]> => {
    const pod = await cluster.get<Pod>(refOf(slim)).catch(absentIfForbidden);
    if (!pod) return [];
    const names = new Set(referencesOf(pod.spec).flatMap(({ kind, name }) => (kind === 'Secret' ? name : [])));
    const { namespace } = pod.metadata;
    const secrets = await Promise.all(
      [...names].map((name) => cluster.get({ ...Kinds.secret, namespace, name }).catch(absentIfForbidden)),
    );
    return [pod, ...secrets].flatMap((object) => (object ? secretsIn(object) : []));
  };
  return (await Promise.all([...new Set(pods)].map(ofPod))).flat();
}
