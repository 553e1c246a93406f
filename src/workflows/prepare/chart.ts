import { badInput } from '../../common/errors.ts';
import { withoutCredentials } from '../../common/secrets.ts';
import { compareVersions, parseVersion } from '../../common/versions.ts';
import { isWhole } from '../../manifests/revisions.ts';
import type { Chart, ChartMetadata } from '../../model/helm.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { ChartIdentity } from '../../model/record.ts';
import { pluginOfChart } from '../../plugins/registry.ts';
import type { RunningRelease } from '../release/running.ts';
import type { Request, Tools } from './request.ts';
import { storedChart } from './stored-chart.ts';
import type { Survey } from './survey.ts';

const KEYWORDS = ['upstream', 'bundled'];

export interface ChosenChart {
  chart: Chart;
  identity: ChartIdentity;
  /** It is the running release's own. */
  kept?: boolean;
}

/** The plugin's version, for a chart that is ours or upstream's. */
export function versionOfChart(chart: ChartMetadata): string | undefined {
  return pluginOfChart(chart) && [chart.appVersion, chart.version].find((each) => each && parseVersion(each));
}

export function identityOf(chart: ChartMetadata, { ref, repo }: { ref?: string; repo?: string } = {}): ChartIdentity {
  const known = pluginOfChart(chart);
  const origin = known ? (known.bundled ? 'bundled' : 'upstream') : 'custom';
  const [safeRef, safeRepo] = [ref, repo].map((each) => each && withoutCredentials(each));
  return { name: chart.name, version: chart.version, origin, ref: safeRef, repo: safeRepo };
}

/** A minor alone, such as 1.20, is met by any of its patches. */
export function meetsVersion(actual: string | undefined, wanted: string): boolean {
  const parsed = parseVersion(wanted);
  if (actual === undefined || !parsed) return actual === wanted;
  return parsed.patch === undefined
    ? parseVersion(actual)?.minor === parsed.minor
    : compareVersions(actual, wanted) === 0;
}

/** The chart that the user or the profile names outright, if it is more than a keyword. */
export function namedChart({ chart, repo, profile }: Request): { ref: string; repo?: string } | undefined {
  const ref = chart ?? profile?.chart;
  return ref && !KEYWORDS.includes(ref) ? { ref, repo: repo ?? (chart ? undefined : profile?.repo) } : undefined;
}

export async function fetchNamed(
  { helm }: Tools,
  source: { ref: string; repo?: string; version?: string },
): Promise<ChosenChart> {
  const chart = await helm.fetch(source);
  return { chart, identity: identityOf(chart, chart.local ? {} : source) };
}

/** A named chart at the version that runs, or that a rollback returns to, unless another was asked for. */
export async function pinned(
  named: ChosenChart | undefined,
  request: Request,
  { running, rollback }: Survey,
  tools: Tools,
): Promise<ChosenChart | undefined> {
  // A chart in the environment or the settings file must not stand in for the one that a rollback restores.
  if (rollback && isWhole(rollback.stored)) return undefined;
  const held = (rollback ?? running)?.stored.chart.metadata;
  const source = namedChart(request);
  if (!named || !source || request.version || held?.name !== named.chart.name || held.version === named.chart.version)
    return named;
  if (!named.chart.local) return fetchNamed(tools, { ...source, version: held.version });
  if (!rollback) return named;
  const message = `Revision ${rollback.revision.number} is of chart version ${held.version}, not ${named.chart.version}.`;
  throw badInput({ rule: 'usage', message, hint: 'Name that version with --chart.' });
}

export function checkChartVersion({ chart }: ChosenChart, wanted: string | undefined): void {
  const carried = versionOfChart(chart) ?? chart.version;
  // For a chart from a repository, --version may be a range, which Helm has already applied.
  if (!wanted || !chart.local || !pluginOfChart(chart)) return;
  if (meetsVersion(carried, wanted) || meetsVersion(chart.version, wanted)) return;
  const message = `--version is ${wanted}, but the chart ${chart.name} carries ${carried}.`;
  throw badInput({ rule: 'usage', message, hint: 'Leave out --version, or name the chart of that version.' });
}

/** The running release's chart, unless the request asks for another chart or version. */
export async function keptChart(
  request: Request,
  running: RunningRelease,
  tools: Tools,
): Promise<ChosenChart | undefined> {
  const { metadata } = running.stored.chart;
  const recorded = running.record?.chart.name === metadata.name ? running.record.chart : undefined;
  const identity = identityOf(metadata, recorded);
  const keyword = request.chart ?? request.profile?.chart;
  const sameVersion = !request.version || meetsVersion(versionOfChart(metadata) ?? metadata.version, request.version);
  // `bundled` is how to get a newer bundled chart for the same version.
  if (keyword === 'bundled' || (keyword === 'upstream' && identity.origin !== 'upstream')) return undefined;

  const ref = keyword || request.repo ? undefined : identity.ref;
  if (ref && (!sameVersion || !isWhole(running.stored))) {
    return fetchNamed(tools, { ref, repo: identity.repo, version: request.version ?? metadata.version });
  }
  if (sameVersion)
    return { chart: await storedChart(tools.helm, running.current, running.stored), identity, kept: true };
  if (identity.origin !== 'custom') return undefined;
  const message = `The running chart ${metadata.name} came from a file, so version ${request.version} cannot be fetched.`;
  throw badInput({ rule: 'chart-unreadable', message, hint: 'Name the new chart with --chart.' });
}

/** The bundled chart where it carries the version, else upstream's. */
export async function defaultChart(
  request: Request,
  plugin: Plugin,
  version: string | undefined,
  running: RunningRelease | undefined,
  tools: Tools,
): Promise<ChosenChart> {
  const { bundled, upstream } = plugin.lifecycle.charts;
  const keyword = request.chart ?? request.profile?.chart;
  const repo = request.repo ?? request.profile?.repo;
  const staysUpstream = running && identityOf(running.stored.chart.metadata).origin === 'upstream';
  if (bundled && (keyword === 'bundled' || !(keyword || repo || staysUpstream))) {
    const chart = await tools.helm.fetch({ files: tools.bundledChart(bundled) });
    if (!version || meetsVersion(chart.appVersion, version)) return { chart, identity: identityOf(chart) };
  }
  if (upstream && keyword !== 'bundled')
    return fetchNamed(tools, { ref: upstream.name, repo: repo ?? upstream.repo, version });
  const message = `cnistrap has no ${keyword ?? 'default'} chart for ${plugin.title}${version ? ` ${version}` : ''}.`;
  throw badInput({ rule: 'chart-unreadable', message, hint: 'Name a chart with --chart.' });
}
