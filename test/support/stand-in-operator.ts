// A stand-in for the Tigera operator, for labs with simulated nodes. It replays what the real one was seen to do.
//
//   const operator = await startStandInOperator(lab);     before or after Helm
//   await operator.settled();                             it has nothing more to do
//   await operator.stop();
//
// It starts once the Deployment `tigera-operator` has rolled out, and takes Calico's version from
// that image. It creates the CRDs (with open schemas), replaces placeholders, and then acts on the Installation:
//
//   a new one            replays `install`: defaults as the field manager `operator`, finalizers, IPPools, workloads
//                        in calico-system, TigeraStatuses, the Installation's status. Nodes turn Ready on the way
//   a new operator image replays `upgrade`, which begins with the old, stale Available
//   a changed spec       fills in defaults, creates and DELETES pools, and refreshes observedGeneration
//   an invalid spec      replays `invalid-installation` (BGP off without VXLAN) or `invalid-pool` (IPv4 blockSize
//                        outside 20 to 32). It checks nothing else, and goes on when the spec is fixed
//   a deleted one        removes the workloads, then the finalizers. Pools and CRDs stay, and nodes stay Ready
//
// It also plays the uninstall hook: that Job succeeds only after the Installation is gone.
//
//   options.speed        how many times faster than recorded (default 20)
//   operator.held        workloads whose new pods never start, such as calico-typha or whisker. A TigeraStatus that
//                        covers one never turns Available. Change the set before an install or upgrade
//   operator.pauseBefore(step => step.recording === 'upgrade')
//                        stops ahead of the first step that matches, and resolves then. `resume()` goes on
//   operator.reset()     removes all that it made, also pools, but not CRDs. Remove the release first
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json, Lab } from '../lab/index.ts';
import { eventually } from './eventually.ts';
import { Cluster, paths } from './stand-in-operator/cluster.ts';
import { installCrds } from './stand-in-operator/crds.ts';
import { rejection, writeBack } from './stand-in-operator/installation.ts';
import { finalSteps, type Step, stepsOf } from './stand-in-operator/recordings.ts';
import { holdUninstallHook, playUninstallHook, tearDown } from './stand-in-operator/removal.ts';
import { perform, removeUnusedComponents } from './stand-in-operator/steps.ts';
import { hasRolledOut } from './stand-in-operator/workloads.ts';

const calicoVersions: Record<string, string> = {
  'v1.36.16': 'v3.29.7',
  'v1.38.13': 'v3.30.7',
  'v1.40.15': 'v3.31.7',
  'v1.42.3': 'v3.32.1',
};

export class StandInOperator {
  readonly held = new Set<string>();
  readonly #cluster: Cluster;
  readonly #running: Promise<void>;
  #stopped = false;
  #pause?: { matches: (step: Step) => boolean; reached: () => void };
  /** The version and generations that were last acted on. */
  #handled = '';
  #idleRounds = 0;
  #lastError?: unknown;

  constructor(
    readonly lab: Lab,
    readonly speed: number,
  ) {
    this.#cluster = new Cluster(lab.api);
    this.#running = this.#run();
  }

  pauseBefore(matches: (step: Step) => boolean): Promise<void> {
    return new Promise((reached) => {
      this.#pause = { matches, reached };
    });
  }

  resume(): void {
    this.#pause = undefined;
  }

  async settled(): Promise<void> {
    // The round under way may have looked before the caller's last change.
    this.#idleRounds = 0;
    await eventually(
      () => {
        if (this.#idleRounds < 2) throw new Error('The stand-in operator is still busy.', { cause: this.#lastError });
      },
      { interval: 100 },
    );
  }

  async reset(): Promise<void> {
    await eventually(() => tearDown(this.#cluster));
    await this.#cluster.remove(paths.pools);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
  }

  async #run(): Promise<void> {
    for (; !this.#stopped; await sleep(200)) {
      try {
        this.#idleRounds = (await this.#reconcile()) ? 0 : this.#idleRounds + 1;
      } catch (error) {
        // A lost race or a restarting API server. As for any controller, the next round mends it.
        this.#idleRounds = 0;
        this.#lastError = error;
      }
    }
  }

  /** Returns whether there was work. */
  async #reconcile(): Promise<boolean> {
    const cluster = this.#cluster;
    const [deployment] = await cluster.list('/apis/apps/v1/deployments?fieldSelector=metadata.name=tigera-operator');
    if (!deployment) return false;
    if (!hasRolledOut(deployment)) return true;
    const [{ image, args }] = deployment.spec.template.spec.containers;
    const version = calicoVersions[image.split(':').at(-1)];
    if (!version) throw new Error(`The stand-in does not know the operator ${image}.`);

    await playUninstallHook(cluster, deployment.metadata.namespace);
    const resources = await cluster.resources();
    const { installations: installation } = resources;
    const state = JSON.stringify([version, Object.values(resources).map(identity)]);
    if (!installation || state === this.#handled) return false;

    const invalid = rejection(installation.spec);
    await installCrds(cluster, { replacePlaceholders: !invalid && !args?.includes('-manage-crds=false') });
    if (invalid) await this.#replay(stepsOf(invalid), version);
    else if (installation.metadata.deletionTimestamp) await tearDown(cluster);
    else await this.#converge(installation, version);
    this.#handled = state;
    return true;
  }

  async #converge(installation: Json, version: string): Promise<void> {
    const running = installation.status?.calicoVersion;
    await removeUnusedComponents(this.#cluster);
    if (!running) return this.#replay(stepsOf('install'), version);
    await writeBack(this.#cluster);
    await this.#replay([...(running === version ? [] : stepsOf('upgrade')), ...finalSteps()], version);
  }

  async #replay(steps: Step[], version: string): Promise<void> {
    const start = (await this.#cluster.get(paths.resource('installations')))?.metadata;
    let clock = 0;
    for (const step of steps) {
      await sleep((Math.max(0, step.at - clock) * 1000) / this.speed);
      clock = step.at;
      for (; this.#pause?.matches(step) && !this.#stopped; await sleep(50)) this.#pause.reached();
      for (; ; await sleep(100)) {
        const resources = await this.#cluster.resources();
        const now = resources.installations?.metadata;
        const interrupted = now?.uid !== start?.uid || now?.deletionTimestamp !== start?.deletionTimestamp;
        if (this.#stopped || interrupted) return;
        if (await perform(step, { lab: this.lab, cluster: this.#cluster, resources, version, held: this.held })) break;
      }
    }
  }
}

/** Deleting an object raises its generation too. */
function identity(resource: Json): unknown[] {
  return [resource?.metadata.uid, resource?.metadata.generation];
}

export async function startStandInOperator(lab: Lab, { speed = 20 } = {}): Promise<StandInOperator> {
  if (!lab.simulated) throw new Error('The stand-in operator needs a lab with `simulated: true`.');
  await holdUninstallHook(lab);
  return new StandInOperator(lab, speed);
}
