import { compareVersions, parseVersion } from '../../common/versions.ts';
import type { Finding } from '../../model/findings.ts';
import { meetsVersion, versionOfChart } from '../../workflows/prepare/chart.ts';
import type { ProposedChange } from './change.ts';

/** A downgrade, or an upgrade across one of the plugin's boundaries. A custom chart's version is only a guess. */
export function versionMove({ survey, plugin, chosen, request }: ProposedChange): Finding[] {
  const { running, unmanaged } = survey;
  const from = running ? versionOfChart(running.stored.chart.metadata) : unmanaged?.version;
  const to = versionOfChart(chosen.chart);
  if (!from || !to || (running && running.plugin !== plugin)) return [];

  const downgrade = compareVersions(to, from) < 0;
  const [low, high] = downgrade ? [to, from] : [from, to];
  const crossed = plugin.lifecycle.boundaries.filter(
    ({ version }) => compareVersions(low, version) < 0 && compareVersions(version, high) <= 0,
  );
  if (!downgrade && crossed.length === 0) return [];

  const steps = downgrade
    ? ['Check that nothing uses a feature of the newer version: its CRDs and what it has stored are kept as they are.']
    : crossed.flatMap((boundary) => boundary.steps);
  const changes = [...new Set(crossed.map(({ change }) => change))].map((change) => ` ${change}.`).join('');
  const { acceptVersion } = request;
  const accepted =
    acceptVersion !== undefined && parseVersion(acceptVersion)?.patch !== undefined && meetsVersion(to, acceptVersion);
  return [
    {
      ...(downgrade ? { rule: 'downgrade' } : { rule: 'breaking-upgrade' }),
      severity: 'error',
      message: `${from} to ${to} is ${downgrade ? 'a downgrade' : 'a breaking upgrade'}.${changes}`,
      evidence: [...new Set(steps)].map((step, index) => `${index + 1}. ${step}`),
      hint: `Either stay, with --version ${from}; or take these steps and accept, with --accept-version ${to} or CNISTRAP_ACCEPT_VERSION=${to}.`,
      waived: accepted ? `accepted with --accept-version ${to}` : undefined,
    },
  ];
}
