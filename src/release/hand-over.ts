import { shellCommand } from '../common/text.ts';
import { idOf } from '../manifests/objects.ts';
import { describeRelease } from '../manifests/ownership.ts';
import type { HandOver, Ownership } from '../model/record.ts';
import type { Runtime } from '../model/runtime.ts';
import { isOperator } from '../patch/roles.ts';
import { versionOfChart } from '../workflows/prepare/chart.ts';
import type { RenderedRelease } from '../workflows/prepare/deployment.ts';
import type { Request } from '../workflows/prepare/request.ts';
import type { Approved } from '../workflows/prepare.ts';
import { RECORD_FORMAT_VERSION, timestamp } from './record.ts';

function ownersOf({ intent, deployment: { patched, crds } }: Approved): Ownership[] {
  const { plugin, targets } = patched;
  const helm = `Helm (${describeRelease(intent)})`;
  const operator = targets.find((target) => isOperator({ plugin, profile: intent.profile }, target));
  const owners = operator
    ? [
        { owner: helm, owns: 'the operator and its configuration' },
        { owner: idOf(operator), owns: plugin.lifecycle.operator?.owns ?? 'the node agents' },
      ]
    : [{ owner: helm, owns: 'everything: no operator manages the agents, so Helm stays in charge' }];
  return crds.length > 0
    ? [...owners, { owner: 'No release', owns: 'the CRDs, so no Helm action can delete them' }]
    : owners;
}

/** The record for what this run installs, in the state that an earlier run left it in. */
export function recordFor(approved: Approved, request: Request, runtime: Runtime): HandOver {
  const { intent, deployment, survey } = approved;
  const { profile, release, namespace } = intent;
  const { chosen, patched, values, namedTargets } = deployment;
  const earlier = survey.running?.record;
  return {
    formatVersion: RECORD_FORMAT_VERSION,
    state: earlier?.state ?? 'installing',
    release,
    namespace,
    plugin: patched.plugin.name,
    version: versionOfChart(chosen.chart),
    chart: chosen.identity,
    profile: profile.name,
    // Its defaults are in the release's values, and may be secret. Its chart is the release's by now.
    customProfile: profile.file
      ? { ...profile, defaults: {}, chart: undefined, crdsChart: undefined, repo: undefined }
      : undefined,
    targets: namedTargets,
    userRenderer: request.userRenderer ? true : undefined,
    taken: values.taken,
    taints: patched.extraTaints,
    owners: chosen.kept && earlier ? earlier.owners : ownersOf(approved),
    paused: earlier?.paused,
    // A network that ran before cnistrap came is taken to have worked.
    provenAt: earlier ? earlier.provenAt : approved.facts.installed ? timestamp(runtime) : undefined,
    toolVersion: runtime.toolVersion,
    updatedAt: timestamp(runtime),
  };
}

/** A plain Helm upgrade that keeps the values that cnistrap chose, and its patch. */
export function helmUpgradeCommand(record: HandOver, { helmMajor, chosen }: RenderedRelease): string {
  const { release, namespace, chart, customProfile, profile, targets } = record;
  const rendererArgs = [
    `--profile=${customProfile?.file ?? profile}`,
    ...targets.map((target) => `--target=${target}`),
  ];
  return shellCommand([
    ...['helm', 'upgrade', release, chart.ref ?? chosen.chart.local ?? 'CHART', '--namespace', namespace],
    ...(chart.repo ? ['--repo', chart.repo] : []),
    ...(chart.ref ? ['--version', chart.version] : []),
    '--reset-then-reuse-values',
    ...(helmMajor >= 4
      ? ['--server-side=false', '--post-renderer', 'cnistrap']
      : ['--post-renderer', 'cnistrap-post-render']),
    ...rendererArgs.map((arg) => `--post-renderer-args=${arg}`),
  ]);
}
