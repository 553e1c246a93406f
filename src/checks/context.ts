// The three things that pass through a command: what was asked, what is there, and what will be done.

import type {
  Chart,
  ChosenChart,
  ClusterFacts,
  Draft,
  Extra,
  Inventory,
  KubeObject,
  LiveObjects,
  Plugin,
  Policy,
  Profile,
  ReleaseTarget,
  Revision,
  RunningRelease,
  Snapshot,
  StoredRelease,
  Values,
} from '../model/index.ts';
import type { Patched } from '../patch/stream.ts';
import type { ChosenValues, ValuesLayer } from '../values/layers.ts';
import type { RequestedVersion } from './version.ts';

/** What was asked. Whatever is absent comes from the running release, the profile or the cluster. */
export interface Request {
  mode: 'install' | 'upgrade' | 'adopt' | 'rollback';
  profile?: Profile;
  chart?: string;
  crdsChart?: string;
  repo?: string;
  version?: RequestedVersion;
  release?: string;
  namespace?: string;
  /** For a rollback. */
  revision?: number;
  targets: string[];
  layers: ValuesLayer[];
  reuseValues?: boolean;
  noProfileDefaults?: boolean;
  /** From flags; they win over what the cluster says. */
  facts: ClusterFacts;
  policy: Policy;
  /** What probes on the nodes have found. */
  measured?: Draft;
  maxUnreadyNodes: number;
  /** The user's own post-renderer, as the words of its command. */
  userRenderer?: string[];
  companion?: boolean;
  extras?: Extra[];
  /** Empty to leave the one that the release remembers. */
  registry?: string;
}

/** What is there. From a snapshot, it has no release and no live object. */
export interface ClusterState {
  snapshot: Snapshot;
  apiVersions: string[];
  inventory: Inventory;
  facts: ClusterFacts;
  running?: RunningRelease;
  /** For a companion: the network's own release. */
  network?: RunningRelease;
  /** For `adopt`: a plugin that runs with no Helm release. */
  unmanaged?: { plugin: Plugin; namespace?: string; values: Values; version?: string };
  /** For `rollback`: the revision to return to. */
  rollback?: { revision: Revision; stored: StoredRelease };
  /** Read once the chart has been rendered. */
  live: LiveObjects;
}

/** What will be done. */
export interface RenderedRelease extends ReleaseTarget, Patched {
  chosen: ChosenChart;
  values: ChosenValues;
  /** The stream as our post-renderer receives it. */
  unpatched: string;
  /** Applied outside the release. */
  crds: KubeObject[];
  /** The separate chart that some of them came from. */
  crdsChart?: Chart;
  /** `--target`, with those of earlier runs. */
  namedTargets: string[];
  fingerprint: string;
  helmMajor: number;
}

export interface Context {
  request: Request;
  state: ClusterState;
  rendered: RenderedRelease;
}
