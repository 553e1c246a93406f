import type { RuleOptions } from '../../checks/policy.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { ChartFiles, Helm } from '../../model/helm.ts';
import type { Profile, ProfileSource } from '../../model/profile.ts';
import type { Runtime } from '../../model/runtime.ts';
import type { ClusterFacts, Snapshot } from '../../model/snapshot.ts';
import type { ValuesLayer } from '../../values/layers.ts';

/** What the user asked for. Whatever is absent is taken from the running release, the profile or the cluster. */
export interface Request {
  mode: 'install' | 'upgrade' | 'adopt' | 'rollback';
  profile?: Profile;
  chart?: string;
  crdsChart?: string;
  repo?: string;
  version?: string;
  release?: string;
  namespace?: string;
  /** For a rollback. */
  revision?: number;
  targets: string[];
  layers: ValuesLayer[];
  reuseValues: boolean;
  noProfileDefaults: boolean;
  /** From flags; they win over what the cluster says. */
  facts: ClusterFacts;
  rules: RuleOptions;
  strict: boolean;
  maxUnreadyNodes: number;
  /** Guards to override, by rule. */
  allow: string[];
  acceptVersion?: string;
  /** The user's own post-renderer, as the words of its command. */
  userRenderer?: string[];
  /** For an export: of the Helm that will install, which is not this machine's. */
  helmMajor?: number;
}

export interface Tools {
  helm: Helm;
  profiles: ProfileSource;
  bundledChart(name: string): ChartFiles;
  /** The first of these paths that exists. */
  findFile(paths: string[]): string | undefined;
  runRenderer(command: readonly string[], manifests: string): string;
  runtime: Runtime;
}

/** A live cluster, or a snapshot of one, in which no release can be seen. */
export type ClusterSource = { cluster: Cluster; kubernetesVersion: string } | { snapshot: Snapshot };
