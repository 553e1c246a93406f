import { findObject, isCrd } from '../../manifests/objects.ts';
import { readObjects } from '../../manifests/stream.ts';
import type { Chart } from '../../model/helm.ts';
import type { KubeObject } from '../../model/objects.ts';
import { pluginNamed } from '../../plugins/registry.ts';
import { fingerprintOf, type PatchedChart, patchChart } from '../../release/render.ts';
import { type ChosenValues, forHelm } from '../../release/values.ts';
import type { ChosenChart } from './chart.ts';
import { separateCrds } from './crds.ts';
import type { Situation } from './intent.ts';
import type { Tools } from './request.ts';

/** All that a run would write. */
export interface RenderedRelease {
  chosen: ChosenChart;
  values: ChosenValues;
  /** The objects, hooks included, before and after the patch, and the plugin that they were recognised as. */
  patched: PatchedChart;
  /** Applied outside the release. */
  crds: KubeObject[];
  /** The separate chart that some of them came from. */
  crdsChart?: Chart;
  /** `--target`, with those of earlier runs. */
  namedTargets: string[];
  fingerprint: string;
  helmMajor: number;
}

export async function renderDeployment(
  { request, intent, survey, facts }: Situation,
  chosen: ChosenChart,
  values: ChosenValues,
  tools: Tools,
): Promise<RenderedRelease> {
  const { release, namespace, profile } = intent;
  const { snapshot, apiVersions, running } = survey;
  const { chart } = chosen;
  const { userRenderer } = request;
  const helmMajor = request.helmMajor ?? (await tools.helm.version()).major;
  const [rendered, apart] = await Promise.all([
    tools.helm.render({
      release,
      namespace,
      chart,
      apiVersions,
      values: forHelm(values.merged, values.flags),
      kubernetesVersion: snapshot.kubernetesVersion,
      isUpgrade: running !== undefined,
    }),
    separateCrds(chosen, pluginNamed(profile.plugin), intent, request, tools),
  ]);

  const own = readObjects(rendered.crds, `the CRDs of ${chart.name}`).filter(isCrd);
  const crds = [
    ...own.filter(({ kind, metadata }) => !findObject(apart?.crds ?? [], kind, metadata.name)),
    ...(apart?.crds ?? []),
  ];
  const namedTargets = request.targets.length > 0 ? request.targets : (running?.record?.targets ?? []);
  const patched = patchChart(
    rendered,
    chart,
    userRenderer && ((manifests) => tools.runRenderer(userRenderer, manifests)),
    {
      targets: [...profile.targets, ...namedTargets],
      extraTaints: running?.record?.taints,
      nodes: snapshot.nodes,
      noKubeProxy: facts.kubeProxy === false,
      leaveHooks: helmMajor < 4,
    },
  );
  const fingerprint = fingerprintOf(release, chart, values.merged, patched);
  return { chosen, values, patched, crds, crdsChart: apart?.chart, namedTargets, fingerprint, helmMajor };
}
