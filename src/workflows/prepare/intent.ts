import { resolveVersion } from '../../checks/version.ts';
import { refusal } from '../../common/errors.ts';
import { passes } from '../../common/verdicts.ts';
import type { Verdict } from '../../model/findings.ts';
import type { ReleaseName } from '../../model/helm.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { Profile } from '../../model/profile.ts';
import type { ClusterFacts } from '../../model/snapshot.ts';
import type { Values } from '../../model/values.ts';
import { defaultPlugin, genericPlugin, pluginNamed, pluginOfChart } from '../../plugins/registry.ts';
import { mergeLayers } from '../../values/layers.ts';
import { pluginOfProfile, profileOf, type RunningRelease, type Wanted } from '../release/running.ts';
import { type ChosenChart, checkChartVersion, defaultChart, identityOf, keptChart, versionOfChart } from './chart.ts';
import type { Request, Tools } from './request.ts';
import { storedChart } from './stored-chart.ts';
import type { ClusterReading, Survey } from './survey.ts';

/** What is to be installed, and under which name. */
export interface Intent extends ReleaseName, Verdict {
  profile: Profile;
  /** Why this profile, when cnistrap chose it. */
  profileReason?: string;
  /** Absent when the version was refused before a chart was fetched. */
  chosen?: ChosenChart;
  /** The plugin's version, as the rules know it. */
  version?: string;
  /** The values that run now, or that a rollback returns to. */
  existing?: { origin: string; values: Values };
}

/** What is asked for and what is there, before anything is rendered. */
export interface Situation {
  request: Request;
  intent: Intent;
  survey: Survey;
  facts: ClusterFacts;
}

/** What has been settled by the time that the chart is chosen. */
interface Outline {
  request: Request;
  survey: Survey;
  plugin: Plugin;
  profile: Profile;
  /** The running release, where the request is about it. */
  staying?: RunningRelease;
}

/** The plugin that the request is about, before anything has been rendered. */
function pluginAskedFor(request: Request, named: ChosenChart | undefined): Plugin | undefined {
  const ofChart = named && pluginOfChart(named.chart)?.plugin;
  const ofProfile = pluginOfProfile(request.profile);
  if (ofChart && ofProfile && ofChart !== ofProfile) {
    throw refusal({
      rule: 'profile-mismatch',
      message: `The profile ${request.profile?.name} is for ${ofProfile.title}, but the chart is for ${ofChart.title}.`,
      hint: `Use a profile such as ${ofChart.name}.`,
    });
  }
  return ofProfile ?? ofChart ?? (named || request.profile ? genericPlugin : undefined);
}

/** The release to look for. A bare `install` means the default plugin, and not whichever one runs. */
export function wantedBy(request: Request, named: ChosenChart | undefined, { inventory }: ClusterReading): Wanted {
  const bare = request.mode === 'install' && !inventory.record ? defaultPlugin : undefined;
  return {
    plugin: pluginAskedFor(request, named) ?? bare,
    release: request.release ?? request.profile?.release ?? named?.chart.name,
    namespace: request.namespace,
  };
}

/** Whether a request for this plugin is about the release that runs. */
function continues(running: RunningRelease, plugin: Plugin): boolean {
  return plugin === running.plugin || plugin === genericPlugin;
}

async function chooseProfile(
  request: Request,
  plugin: Plugin,
  survey: Survey,
  facts: ClusterFacts,
  { profiles }: Tools,
): Promise<Pick<Intent, 'profile' | 'profileReason'>> {
  const { running, unmanaged, snapshot } = survey;
  if (request.profile) return { profile: request.profile };
  if (running && continues(running, plugin)) {
    const custom = !running.record && !pluginOfChart(running.stored.chart.metadata);
    return { profile: custom ? await profiles.load(genericPlugin.name) : await profileOf(running, profiles) };
  }
  const free = !request.chart && !unmanaged;
  const choice = free
    ? plugin.lifecycle.chooseProfile?.(facts, mergeLayers(request.layers), snapshot.daemonSets)
    : undefined;
  return { profile: await profiles.load(choice?.profile ?? plugin.name), profileReason: choice?.reason };
}

function existingValues({ running, unmanaged, rollback }: Survey): Intent['existing'] {
  if (!running) return unmanaged && { origin: 'the running installation', values: unmanaged.values };
  const { revision, stored } = rollback ?? { revision: running.current, stored: running.stored };
  const override = running.plugin.lifecycle.override?.key;
  // A guard that was lifted for one run is not lifted for the next.
  const values = Object.fromEntries(Object.entries(stored.config ?? {}).filter(([key]) => key !== override));
  return { origin: `revision ${revision.number} of release ${running.release}`, values };
}

async function chartInCluster(
  request: Request,
  running: RunningRelease,
  { rollback }: Survey,
  tools: Tools,
): Promise<ChosenChart | undefined> {
  if (!rollback) return keptChart(request, running, tools);
  const chart = await storedChart(tools.helm, rollback.revision, rollback.stored);
  return {
    chart,
    identity: identityOf(chart, running.record?.chart.name === chart.name ? running.record.chart : {}),
    kept: true,
  };
}

/** The chart that is named, else the cluster's, else the default one for a version that the profile serves. */
async function chooseChart(
  { request, survey, plugin, profile, staying }: Outline,
  named: ChosenChart | undefined,
  tools: Tools,
): Promise<Verdict & Pick<Intent, 'chosen' | 'version'>> {
  const judge = (requested: string | undefined): ReturnType<typeof resolveVersion> =>
    resolveVersion({ plugin: pluginNamed(profile.plugin), profile, requested, rules: request.rules });
  const wanted =
    request.version ?? (staying ? versionOfChart(staying.stored.chart.metadata) : survey.unmanaged?.version);

  const given = named ?? (staying && (await chartInCluster(request, staying, survey, tools)));
  if (given) {
    checkChartVersion(given, request.version);
    // For a custom chart from a repository, --version is the chart's and says nothing certain about the plugin's.
    return { chosen: given, ...judge(versionOfChart(given.chart) ?? (given.chart.local ? wanted : undefined)) };
  }
  const served = judge(wanted);
  if (!passes(served)) return served;
  const chosen = await defaultChart(request, plugin, served.version, staying, tools);
  return { chosen, ...judge(versionOfChart(chosen.chart) ?? wanted) };
}

function chooseName(
  { request, survey, plugin, profile, staying }: Outline,
  chosen: ChosenChart | undefined,
): ReleaseName {
  const { lifecycle } = chosen?.identity.origin === 'custom' && !pluginOfProfile(profile) ? genericPlugin : plugin;
  return {
    release: request.release ?? staying?.release ?? profile.release ?? lifecycle.release ?? chosen?.chart.name ?? '',
    namespace:
      request.namespace ??
      staying?.namespace ??
      survey.unmanaged?.namespace ??
      profile.namespace ??
      lifecycle.namespace,
  };
}

/** Settles profile, chart, version and name: what was asked for, else what runs, else the defaults. */
export async function resolveIntent(
  request: Request,
  named: ChosenChart | undefined,
  survey: Survey,
  facts: ClusterFacts,
  tools: Tools,
): Promise<Intent> {
  const { running, unmanaged } = survey;
  const plugin = pluginAskedFor(request, named) ?? running?.plugin ?? unmanaged?.plugin ?? defaultPlugin;
  const { profile, profileReason } = await chooseProfile(request, plugin, survey, facts, tools);
  const staying = running && continues(running, plugin) ? running : undefined;
  const outline = { request, survey, plugin, profile, staying };
  const ofChart = await chooseChart(outline, named, tools);
  const existing = running && !staying ? undefined : existingValues(survey);
  return { profile, profileReason, ...ofChart, ...chooseName(outline, ofChart.chosen), existing };
}
