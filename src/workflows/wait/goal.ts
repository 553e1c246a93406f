import type { Query } from '../../model/cluster.ts';
import { distinctBy } from '../../model/collections.ts';
import { Kinds } from '../../model/kinds.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import { slimNode } from '../../model/pods.ts';
import type { Profile } from '../../model/profile.ts';

export const LONG_RUNNING = ['Deployment', 'DaemonSet', 'StatefulSet'];

/** What "ready" means for one release. */
export interface Goal {
  plugin: Plugin;
  profile: Profile;
  namespace: string;
  /** What the release holds, and which of those were patched. */
  objects: readonly KubeObject[];
  targets: readonly KubeObject[];
  maxUnreadyNodes: number;
  /** The operator is stopped on purpose, so neither it nor its reports are waited for. */
  paused: boolean;
  /** A wait goes on although the cluster has no nodes yet. */
  awaitsNodes?: boolean;
}

/** One query for each kind. */
export function queriesFor({ plugin, profile, targets }: Goal): Query[] {
  const types = [
    Kinds.deployment,
    Kinds.daemonSet,
    ...targets.filter(({ kind }) => LONG_RUNNING.includes(kind)),
    ...profile.ready,
  ];
  const plain = types.map(({ apiVersion, kind }): Query => ({ apiVersion, kind }));
  const queries = [...plain, ...(plugin.readiness?.queries ?? []), { ...Kinds.node, slim: slimNode }];
  return distinctBy(queries, ({ apiVersion, kind }) => `${apiVersion} ${kind}`);
}
