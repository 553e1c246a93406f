import type { Progress } from '../../model/runtime.ts';
import { versionOfChart } from '../prepare/chart.ts';
import type { Approved } from '../prepare.ts';

/** Says what was chosen, and why, before anything is written. */
export function announce({ intent, deployment, comparison, facts }: Approved, { say }: Progress): void {
  const { profile, profileReason, release, namespace } = intent;
  const { chosen, values, patched } = deployment;
  const { chart, identity, kept } = chosen;
  const version = versionOfChart(chart);
  say(`Profile ${profile.name}${profileReason ? `, because ${profileReason}` : ''}`);
  say(
    `Chart ${chart.name} ${chart.version} (${kept ? 'as in the release' : identity.origin})${version ? `, ${patched.plugin.title} ${version}` : ''}`,
  );
  say(`Release ${release} in namespace ${namespace}`);
  if (values.reusedFrom) say(`Values kept from ${values.reusedFrom}`);
  if (facts.kubeProxy === false && !facts.installed) say('The cluster has no kube-proxy');
  for (const { what, path, value } of values.taken)
    say(`Taken from the cluster${facts.installed ? ' earlier' : ''}: ${what}, as ${path}=${JSON.stringify(value)}`);
  if (!comparison.changesRelease) {
    say('The release is up to date');
    return;
  }
  for (const id of new Set(patched.changes.map(({ object }) => object))) {
    const fields = patched.changes.filter(({ object }) => object === id).map(({ field }) => field);
    say(`Patching ${id}: ${fields.join(', ')}`);
  }
}
