import type { Context, RenderedRelease, Request } from '../checks/context.ts';
import { driftFindings } from '../checks/drift.ts';
import { ruleInputOf } from '../checks/engine.ts';
import { otherPlugin } from '../checks/guards/identity.ts';
import { guardsOfPlan, runGuards } from '../checks/guards/run.ts';
import { hasWrites, repairsDrift } from '../checks/guards/writes.ts';
import { explainKeptValues } from '../checks/kept-values.ts';
import { applyPolicy, isRefused } from '../checks/policy.ts';
import { joinChecks } from '../checks/rendered.ts';
import { distinctBy } from '../common/collections.ts';
import { joinVerdicts, passes } from '../common/verdicts.ts';
import { Kinds } from '../manifests/kinds.ts';
import { findObject, idOf, isCrd, isPlaceholder } from '../manifests/objects.ts';
import { readObjects } from '../manifests/stream.ts';
import type {
  ChartFiles,
  Cluster,
  Draft,
  Graph,
  Helm,
  PlannedExtra,
  Problem,
  ProfileSource,
  ReleaseTarget,
  Runtime,
  Snapshot,
  Verdict,
} from '../model/index.ts';
import { isKnown } from '../patch/roles.ts';
import { pluginNamed } from '../plugins/registry.ts';
import { blindSpotsOfChart } from '../release/blind-spots.ts';
import { namedChart, wantedBy } from '../release/choice.ts';
import { checkBesideNetwork } from '../release/companion.ts';
import { checkDataPath } from '../release/data-path.ts';
import { halfMoved } from '../release/images.ts';
import { checkRelease, renderedRelease } from '../release/render.ts';
import { underSubchart } from '../release/umbrella.ts';
import { chooseValues, forHelm } from '../release/values.ts';
import type { ChosenValues } from '../values/layers.ts';
import { readCrds } from './prepare/crds.ts';
import { checkExtraObjects } from './prepare/extras.ts';
import { missingRights, readLiveObjects } from './prepare/live.ts';
import { findRelease, readCluster } from './prepare/survey.ts';
import { fetchChoice, selectTarget } from './prepare/target.ts';
import { checkChartValues, criteriaFor } from './prepare/values.ts';

export interface Tools {
  helm: Helm;
  profiles: ProfileSource;
  bundledChart(name: string): ChartFiles;
  /** The first of these paths that exists. */
  findFile(paths: string[]): string | undefined;
  runRenderer(command: readonly string[], manifests: string): string;
  runtime: Runtime;
}

/** A live cluster, or a snapshot of one. `helmMajor` is of the Helm that will install, where that is not this machine's. */
export type ClusterSource =
  { cluster: Cluster; kubernetesVersion: string; isDryRun?: boolean } | { snapshot: Snapshot; helmMajor?: number };

/** `rendered` is absent when the version or the values were refused, or there is no Helm to render with. */
export type Prepared = Verdict &
  Omit<Context, 'rendered'> & {
    target: ReleaseTarget;
    rendered?: RenderedRelease;
    graph?: Graph;
    extras?: PlannedExtra[];
  };

export function isApproved(prepared: Prepared): prepared is Prepared & Context {
  return prepared.rendered !== undefined && passes(prepared, prepared.request.policy.strict);
}

/** Everything that `install` does before its first write. `plan` is this and nothing more. */
export async function prepare(asked: Request, source: ClusterSource, tools: Tools): Promise<Prepared> {
  const { helm } = tools;
  const named = namedChart(asked);
  const [reading, fetched, helmVersion] = await Promise.all([
    readCluster(source, asked),
    named && fetchChoice({ from: 'source', ...named, version: asked.version?.text }, tools),
    helm.isMissing ? undefined : helm.version(),
  ]);
  const state =
    'cluster' in source
      ? await findRelease(source.cluster, reading, asked, wantedBy(asked, fetched, reading.inventory))
      : reading;
  const { target, plugin, policy, ...ofVersion } = await selectTarget(asked, state, fetched, tools);
  const request = { ...asked, policy };
  const conclude = (draft: Draft, values?: ChosenValues): Prepared => {
    const verdict = applyPolicy(asked.measured ? joinChecks(draft, asked.measured) : draft, policy);
    const findings = values ? explainKeptValues(verdict.findings, { request, state }, values) : verdict.findings;
    return { ...verdict, findings, request, state, target };
  };
  const { chosen, profile, subchart } = target;
  if (!chosen || isRefused(ofVersion, policy)) return conclude(ofVersion);

  const judge = pluginNamed(profile.plugin);
  // Another plugin's values and rules would only bury this.
  const isOther = isKnown(judge) && state.running && isKnown(state.running.plugin) && state.running.plugin !== judge;
  if (isOther) return conclude({ findings: otherPlugin(state, judge, chosen), notChecked: [] });
  const { crds, crdsChart } = await readCrds({ request, state }, { ...target, chosen }, judge, tools);
  const criteria = criteriaFor({ ...target, chosen }, crds, state.facts);
  const values = chooseValues(request, state, plugin, criteria, { ...target, chosen });
  // Helm renders while the values are checked. Its own complaint counts only if they pass.
  const { kubernetesVersion } = state.snapshot;
  const rendering =
    helmVersion &&
    helm.render({
      ...target,
      chart: chosen.chart,
      values: forHelm(values.merged, values.flags),
      kubernetesVersion,
      apiVersions: state.apiVersions,
      isUpgrade: state.running !== undefined,
    });
  rendering?.catch(() => {});
  const ajv = () => import('../checks/schemas/chart-schemas.ts');
  const ofValues = joinVerdicts<Problem>(ofVersion, await checkChartValues({ ...target, chosen }, criteria, values));
  const inPlace = (draft: Draft): Draft =>
    subchart ? underSubchart(draft, subchart.key, ruleInputOf(criteria, {}).schema) : draft;
  const reason = 'there is no Helm to render the chart with';
  if (!helmVersion) ofValues.notChecked.push({ rule: 'render-failed', reason, flag: '--helm' });
  if (!rendering || isRefused(ofValues, policy)) return conclude(ofValues, values);

  const { manifests, crds: ofSubcharts } = await rendering;
  const allCrds = distinctBy(
    [...readObjects(ofSubcharts, `the CRDs of ${chosen.chart.name}`).filter(isCrd), ...crds],
    idOf,
  );
  const crdNames = [...state.inventory.crds, ...allCrds.map(({ metadata }) => metadata.name)];
  const helmMajor = ('snapshot' in source && source.helmMajor) || helmVersion.major;
  const rendered = renderedRelease(
    { request, state },
    { ...target, chosen, values, crds: allCrds, crdsChart, helmMajor },
    (chosen.identity.origin === 'upstream' && judge.lifecycle.charts.withLookups?.(manifests, crdNames)) || manifests,
    tools.runRenderer,
  );
  const context = { request, state, rendered };
  const { graph, ...ofRelease } = checkRelease(context, criteria.chart, tools.profiles.builtIn);
  const { extras, ...ofExtras } = request.extras
    ? await checkExtraObjects('cluster' in source ? source.cluster : undefined, context)
    : { extras: undefined };
  const realCrds = [...allCrds, ...rendered.objects.filter(isCrd)].filter((crd) => !isPlaceholder(crd));
  const ofCrds = realCrds.length > 0 ? (await ajv()).checkAgainstCrds(rendered.plugin, rendered.objects, realCrds) : [];
  const ofSite = request.companion ? { findings: checkBesideNetwork(context) } : inPlace(checkDataPath(context));
  const checked = joinChecks(ofValues, inPlace(joinVerdicts<Problem>({ findings: ofCrds }, ofRelease)));
  const draft = joinVerdicts<Problem>(checked, ofSite, ofExtras, {
    findings: halfMoved(context),
    notChecked: blindSpotsOfChart(context, 'snapshot' in source),
  });

  const ofCluster = (): Partial<Draft> =>
    rendered.plugin.lifecycle.checkCluster?.(
      [
        ...rendered.objects,
        ...state.live.pluginState.filter((each) => !findObject(rendered.objects, each.kind, each.metadata.name)),
      ],
      {
        nodes: state.snapshot.nodes,
        crds: 'cluster' in source && !state.inventory.unread.includes(Kinds.crd.kind) ? crdNames : undefined,
      },
    ) ?? {};
  // Reading an object of such an API would only wait for the timeout.
  const usesDeadApi = isRefused(
    { findings: draft.findings.filter(({ rule }) => rule === 'api-service-unavailable') },
    policy,
  );
  if ('cluster' in source && !usesDeadApi) {
    state.live = await readLiveObjects(source.cluster, state, rendered, tools.runtime);
    const rights = hasWrites(context) ? await missingRights(source.cluster, context) : [];
    const guarded = source.isDryRun
      ? guardsOfPlan(context, rights)
      : { findings: rights.length > 0 ? rights : runGuards(context) };
    const drift =
      repairsDrift(context) || state.running?.record?.state === 'uninstalling' ? [] : driftFindings(state.live.entries);
    return {
      ...conclude(joinVerdicts(draft, inPlace(joinVerdicts(ofCluster(), guarded)), { findings: drift }), values),
      rendered,
      graph,
      extras,
    };
  }
  return { ...conclude(joinVerdicts(draft, inPlace(joinVerdicts(ofCluster()))), values), rendered, graph, extras };
}
