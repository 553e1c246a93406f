import type { Waiver } from './findings.ts';
import type { ReleaseName } from './helm.ts';
import type { Taint } from './pods.ts';
import type { Profile } from './profile.ts';

/** A value that was taken from the cluster because the user's values left it open. */
export interface DetectedValue {
  what: string;
  path: string;
  value: unknown;
}

/** Who looks after something from now on. */
export interface Ownership {
  owner: string;
  owns: string;
}

export interface ChartIdentity {
  name: string;
  version: string;
  origin: 'bundled' | 'upstream' | 'custom';
  /** Where it was fetched from, with no credentials. */
  ref?: string;
  repo?: string;
}

/** The hand-over record: what was installed, from what, and who is in charge of it. */
export interface HandOver extends ReleaseName {
  formatVersion: 1;
  /** `installing` from the first write until the network is seen to work; `rejected` when the operator refused it. */
  state: 'installing' | 'rejected' | 'awaiting-nodes' | 'handed-over' | 'uninstalling';
  /** The revision that it describes, and during an uninstall the uid of that revision's Secret. */
  revision?: number;
  revisionUid?: string;
  plugin: string;
  profile: string;
  /** A team's own profile, less its default values, so that later commands need no file. */
  customProfile?: Profile;
  /** The plugin's version. */
  version?: string;
  chart: ChartIdentity;
  toolVersion: string;
  /** `--target` as given. */
  targets: string[];
  /** The user's own post-renderer ran before ours. */
  userRenderer?: boolean;
  taken: DetectedValue[];
  /** The paths of the values that no person gave: the profile's defaults, and those in `taken`. */
  defaulted?: string[];
  /** From `--registry`. Later runs and the probes keep to it. */
  registry?: string;
  /** The key under which an umbrella chart has the plugin's values. */
  subchart?: string;
  /** The nodes' own taints that targets were made to tolerate, by target. */
  taints: Record<string, Taint[]>;
  /** The waivers that the release needed, and the version that was accepted as a preview. Later runs go by them. */
  waivers?: Waiver[];
  preview?: string;
  owners: Ownership[];
  /** Present while the operator is stopped for maintenance. */
  paused?: { since: string; replicas: number };
  /** Custom resources may still differ from the release in ways that Helm does not see. */
  unsynced?: boolean;
  /** During an uninstall: the plugin's CRDs, which are not to be found once the release is gone. */
  crds?: string[];
  /** When the network was first seen to work. */
  provenAt?: string;
  updatedAt: string;
}
