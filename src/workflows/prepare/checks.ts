import { type Analysis, analyse } from '../../checks/bootstrap/analyse.ts';
import { checkPatched } from '../../checks/rendered.ts';
import { checkValues } from '../../checks/values.ts';
import { joinVerdicts } from '../../common/verdicts.ts';
import { isCrd, isPlaceholder } from '../../manifests/objects.ts';
import type { Finding, Verdict } from '../../model/findings.ts';
import type { Chart } from '../../model/helm.ts';
import { genericPlugin, pluginNamed } from '../../plugins/registry.ts';
import type { ChosenValues } from '../../release/values.ts';
import { type ChosenChart, versionOfChart } from './chart.ts';
import type { RenderedRelease } from './deployment.ts';
import type { Situation } from './intent.ts';
import type { Tools } from './request.ts';

export function checkChosenValues(
  { request: { rules }, intent: { profile, version }, facts }: Situation,
  { identity }: ChosenChart,
  { layers, chartDefaults }: ChosenValues,
): Verdict {
  const customChart = identity.origin === 'custom';
  return checkValues({
    plugin: pluginNamed(profile.plugin),
    profile,
    version,
    layers,
    facts,
    rules,
    chartDefaults,
    customChart,
  });
}

function noTargets({ name }: Chart): Finding {
  return {
    rule: 'no-targets',
    severity: 'error',
    message: `The chart ${name} has no workload that cnistrap knows or that mounts a CNI folder.`,
    hint: 'If it is a network plugin, name its operator or agent with --target Kind/name.',
  };
}

/** The rules on the rendered objects, and the chart's own CRDs on its custom resources. */
export async function checkDeployment(
  { request, intent: { profile }, facts }: Situation,
  { patched, crds, chosen: { chart } }: RenderedRelease,
  { profiles }: Tools,
): Promise<Verdict> {
  const { plugin, objects, targets } = patched;
  const { rules } = request;
  // A chart of unknown name is checked as whatever plugin it turns out to hold.
  const unopinionated = !request.profile && profile.name === genericPlugin.name;
  const realCrds = [...crds, ...objects.filter(isCrd)].filter((crd) => !isPlaceholder(crd));
  return joinVerdicts(
    await checkPatched(patched, {
      profile: unopinionated ? undefined : profile,
      facts,
      rules,
      version: versionOfChart(chart),
      profiles,
    }),
    realCrds.length > 0
      ? (await import('../../checks/schemas/chart-schemas.ts')).checkAgainstCrds({
          plugin,
          profile,
          rules,
          objects,
          crds: realCrds,
        })
      : {},
    { findings: targets.length === 0 ? [noTargets(chart)] : [] },
  );
}

export function analyseDeployment(
  { request, intent, survey, facts }: Situation,
  { patched, values, helmMajor }: RenderedRelease,
): Analysis {
  const { profile, version, release, namespace } = intent;
  const { plugin, objects, targets } = patched;
  return analyse({
    plugin,
    profile,
    version,
    release,
    namespace,
    objects,
    targets,
    facts,
    helmMajor,
    snapshot: survey.snapshot,
    chartValues: values.chartDefaults,
    maxUnreadyNodes: request.maxUnreadyNodes,
  });
}
