import { createHash } from 'node:crypto';
import { analyse } from '../checks/bootstrap/analyse.ts';
import type { Context, RenderedRelease } from '../checks/context.ts';
import type { ChartAtHand } from '../checks/engine.ts';
import { checkRendered } from '../checks/rendered.ts';
import { isMapping } from '../common/data.ts';
import { badInput } from '../common/errors.ts';
import { valueAt } from '../common/paths.ts';
import { joinVerdicts } from '../common/verdicts.ts';
import { leavesOf, patchBetween } from '../manifests/merge-patch.ts';
import { idOf, isHook } from '../manifests/objects.ts';
import { readObjects, type StreamDocument } from '../manifests/stream.ts';
import type { Draft, Graph, KubeObject, Problem, Profile, Values } from '../model/index.ts';
import { isKnown } from '../patch/roles.ts';
import { type Patched, patchStream, readStream } from '../patch/stream.ts';
import { genericPlugin, plugins, unsupportedPlugins } from '../plugins/registry.ts';
import { companionTargets, notACompanion } from './companion.ts';
import { judgesOf } from './post-render.ts';

const textOf = (documents: readonly StreamDocument[]): string => documents.map(({ text }) => text).join('');
const objectsOf = (documents: readonly StreamDocument[]): KubeObject[] =>
  documents.flatMap(({ objects }) => objects.map(({ object }) => object));
const holdsHook = (document: StreamDocument): boolean => objectsOf([document]).some(isHook);

function byId(objects: readonly KubeObject[]): Values {
  return Object.fromEntries(objects.map((object) => [idOf(object), object]));
}

function sortKeys(_key: string, value: unknown): unknown {
  return isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** Does to the rendered chart what will be done to it inside Helm. */
export function renderedRelease(
  { request, state }: Omit<Context, 'rendered'>,
  parts: Omit<RenderedRelease, keyof Patched | 'unpatched' | 'namedTargets' | 'fingerprint'>,
  manifests: string,
  runRenderer: (command: readonly string[], manifests: string) => string,
): RenderedRelease {
  const { values, helmMajor } = parts;
  const { chart } = parts.chosen;
  const { record } = state.running ?? {};
  const [file, leaveHooks] = [`the chart ${chart.name}`, helmMajor < 4];
  let [documents, unpatched, userChanges] = [readStream(manifests, { file }), manifests, undefined as unknown];
  if (request.userRenderer) {
    const unseen = leaveHooks ? documents.filter(holdsHook) : [];
    unpatched = `${runRenderer(request.userRenderer, textOf(documents.filter((each) => !unseen.includes(each))))}\n${textOf(unseen)}`;
    userChanges = patchBetween(
      byId(objectsOf(documents)),
      byId(readObjects(unpatched, 'the output of --post-renderer')),
    );
    documents = readStream(unpatched, { file });
  }
  const namedTargets = request.targets.length > 0 ? request.targets : (record?.targets ?? []);
  const isUnnamed = request.companion && namedTargets.length + parts.profile.targets.length === 0;
  const profile = isUnnamed ? { ...parts.profile, targets: companionTargets(objectsOf(documents)) } : parts.profile;
  const patched = patchStream(documents, plugins, {
    targets: [...profile.targets, ...namedTargets],
    extraTaints: record?.taints,
    nodes: state.snapshot.nodes,
    noKubeProxy: state.facts.kubeProxy === false,
    leaveHooks,
  });
  // Made from what goes in and not from what comes out, which can hold new certificates on every run.
  const leaves = leavesOf(values.merged)
    .map((leaf) => JSON.stringify(leaf, sortKeys))
    .sort();
  const inputs = [
    parts.release,
    chart.digest,
    leaves,
    patched.changes.map(({ object, edit }) => [object, edit]),
    userChanges,
  ];
  const fingerprint = createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 32);
  return { ...parts, ...patched, profile, unpatched, namedTargets, fingerprint };
}

/** The version of the plugin that will run, as far as the chart and its values say. */
export function versionToRunIn({ plugin, objects, chosen, values, version }: RenderedRelease): string | undefined {
  return (
    plugin.bootstrap.versionToRun?.(objects, { version: chosen.version, defaults: values.chartDefaults }) ?? version
  );
}

/** The rules on the rendered objects, and whether the install can finish on this cluster. */
export function checkRelease(
  { request, state, rendered }: Context,
  chart: ChartAtHand,
  builtIn: readonly Profile[],
): Draft & { graph: Graph } {
  const { snapshot, facts } = state;
  const { chosen, targets, objects } = rendered;
  // A chart of unknown name is checked as whatever plugin it turns out to hold.
  const isUnopinionated = !request.profile && rendered.profile.name === genericPlugin.name;
  const { plugin, profile, mismatch } = judgesOf(rendered, isUnopinionated ? undefined : rendered.profile, builtIn);
  const message = `The chart ${chosen.chart.name} has no workload that cnistrap knows or that mounts a CNI folder.`;
  const hint = request.companion
    ? 'Name the workloads that must start before the pod network with --target Kind/name.'
    : 'If it is a CNI plugin, name its operator or agent with --target Kind/name. If it is only needed early, add --companion.';
  const { apiEndpoint } = profile;
  const url = String((apiEndpoint && 'url' in apiEndpoint && valueAt(rendered.values.merged, apiEndpoint.url)) ?? '');
  const { graph, ...ofBootstrap } = analyse(
    {
      ...rendered,
      snapshot,
      facts,
      version: versionToRunIn(rendered),
      chartValues: rendered.values.chartDefaults,
      maxUnreadyNodes: request.maxUnreadyNodes,
      apiHost: URL.canParse(url) ? new URL(url).hostname.replace(/[[\]]/g, '') : undefined,
      companion: request.companion,
    },
    plugins,
    unsupportedPlugins,
  );
  const ofObjects = mismatch
    ? { findings: [mismatch], notChecked: [] }
    : checkRendered(
        { plugin, profile, facts, version: rendered.subchart ? rendered.version : chosen.version, chart },
        objects,
      );
  if (request.companion && isKnown(plugin)) throw badInput(notACompanion(chosen.chart.name, plugin));
  const untargeted: Problem[] = targets.length === 0 ? [{ rule: 'no-targets', message, hint }] : [];
  const notChecked = ofObjects.notChecked.filter(({ flag }) => flag);
  return {
    ...joinVerdicts<Problem>(rendered, { findings: untargeted }, { ...ofObjects, notChecked }, ofBootstrap),
    graph,
  };
}
