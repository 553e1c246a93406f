import { dig, listAt, mappingsAt } from '../../common/data.ts';
import { patchBetween, patched } from '../../manifests/merge-patch.ts';
import { idOf, isCrd, isCustomResource } from '../../manifests/objects.ts';
import { isKept } from '../../manifests/ownership.ts';
import type { Finding } from '../../model/findings.ts';
import type { NetworkSetting, Transition } from '../../model/lifecycle.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Values } from '../../model/values.ts';
import { isAgent } from '../../patch/roles.ts';
import type { ReleaseObject } from '../../workflows/prepare/live.ts';
import { targetsOf } from '../../workflows/release/running.ts';
import { overrideHint } from '../policy.ts';
import type { ProposedChange } from './change.ts';

/** A first install that the operator rejected has nothing to lose, and mending its values must stay easy. */
export function isEstablished(change: ProposedChange): boolean {
  const { running, snapshot } = change.survey;
  if (running?.record?.state !== 'rejected' || running.record.provenAt) return true;
  return snapshot.daemonSets.some((each) => isAgent(change, each) && dig(each, 'status', 'numberReady'));
}

const shown = ({ value }: NetworkSetting): string => [value ?? []].flat().join(', ') || 'unset';

function settingChange(before: NetworkSetting, after: NetworkSetting): Finding[] {
  const grown = [before.value].flat().every((each) => [after.value].flat().includes(each));
  if (before.change === 'fixed' ? grown : shown(before) === shown(after)) return [];
  const change = {
    path: after.path,
    message: `The ${before.what} would change from ${shown(before)} to ${shown(after)}.`,
  };
  if (before.change === 'disruptive') {
    return [
      {
        ...change,
        rule: 'disruptive-change',
        severity: 'warning',
        hint: 'Traffic can be interrupted, and running pods may need a restart.',
      },
    ];
  }
  const hint = `A running network cannot follow that: keep ${after.path} as it is. ${overrideHint('setting-fixed')}`;
  return [{ ...change, rule: 'setting-fixed', severity: 'error', hint }];
}

/** What the plugin knows that a running network cannot survive. */
export function networkState(change: ProposedChange): Finding[] {
  const { plugin, entries, state, values, version, facts } = change;
  const live = entries.flatMap((entry) => entry.live ?? []);
  const transition: Transition = {
    before: [...live, ...state],
    after: entries.flatMap((entry) => predicted(entry) ?? []),
    values,
    version,
    facts,
    established: isEstablished(change),
  };
  const { settings, guard } = plugin.lifecycle;
  const [before = [], after = []] =
    transition.established && settings ? [settings(live, transition), settings(transition.after, transition)] : [];
  const changed = before.flatMap((setting) =>
    after.filter(({ what }) => what === setting.what).flatMap((next) => settingChange(setting, next)),
  );
  const own = guard?.(transition) ?? [];
  return [
    ...changed,
    ...own.map((each) =>
      each.severity === 'error' ? { ...each, hint: `${each.hint} ${overrideHint(each.rule)}` } : each,
    ),
  ];
}

/** Helm deletes whatever leaves a release. */
export function removals(change: ProposedChange): Finding[] {
  const {
    survey: { running },
    entries,
    profile,
    plugin,
  } = change;
  if (!running || running.plugin !== plugin) return [];
  const targets = targetsOf(running, profile).filter(({ kind }) => kind !== 'Job');
  return entries.flatMap(({ id, applied, live, wanted }): Finding[] => {
    if (!applied || !live || wanted) return [];
    if (isCrd(applied)) {
      if (isKept(live)) return [];
      const hint = `Annotate it with helm.sh/resource-policy=keep first. ${overrideHint('crd-removed')}`;
      return [
        {
          rule: 'crd-removed',
          severity: 'error',
          object: id,
          message: `${id} would leave the release, and Helm would delete it with all its objects.`,
          hint,
        },
      ];
    }
    const needed =
      plugin.lifecycle.vital?.includes(applied.kind) ||
      profile.ready.some(({ kind, name }) => kind === applied.kind && name === applied.metadata.name);
    if (!needed && !targets.includes(applied)) return [];
    const hint = `Keep the value that renders it; \`cnistrap uninstall\` removes the network. ${overrideHint('network-removed')}`;
    return [
      {
        rule: 'network-removed',
        severity: 'error',
        object: id,
        message: `${id} would leave the release, and the network depends on it.`,
        hint,
      },
    ];
  });
}

export function lostVersions({ crds, liveCrds, entries }: ProposedChange): Finding[] {
  const pairs = [
    ...entries,
    ...crds.map((wanted) => ({
      wanted,
      live: liveCrds.find(({ metadata }) => metadata.name === wanted.metadata.name),
    })),
  ];
  return pairs.flatMap(({ live, wanted }): Finding[] => {
    if (!live || !wanted || !isCrd(wanted)) return [];
    const kept = mappingsAt(wanted, 'spec', 'versions').map(({ name }) => name);
    const lost = listAt(live, 'status', 'storedVersions').filter((name) => !kept.includes(name));
    if (lost.length === 0) return [];
    const hint = 'Rewrite its objects in a version that stays, and take the old one out of status.storedVersions.';
    return [
      {
        rule: 'crd-version-dropped',
        severity: 'error',
        object: idOf(live),
        message: `${idOf(live)} has objects stored as ${lost.join(', ')}, which the new CRD lacks.`,
        hint,
      },
    ];
  });
}

export function contentOf(object: KubeObject | undefined): Values {
  const { apiVersion: _version, kind: _kind, metadata: _metadata, status: _status, ...content }: Values = object ?? {};
  return content;
}

/** What an object will be afterwards. Helm leaves in a custom resource whatever it did not write itself. */
export function predicted({ ref, applied, live, wanted, assumed }: ReleaseObject): KubeObject | undefined {
  if (!live || !wanted || !isCustomResource(ref)) return wanted;
  const byHelm = patched(live, patchBetween(contentOf(applied ?? wanted), contentOf(wanted)));
  return assumed ? patched(byHelm, patchBetween(assumed, contentOf(wanted))) : byHelm;
}
