import type { ReleaseName } from '../../model/helm.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { Profile } from '../../model/profile.ts';
import type { ClusterFacts } from '../../model/snapshot.ts';
import type { Values } from '../../model/values.ts';
import type { ChosenChart } from '../../workflows/prepare/chart.ts';
import type { ReleaseObject } from '../../workflows/prepare/live.ts';
import type { Request } from '../../workflows/prepare/request.ts';
import type { Survey } from '../../workflows/prepare/survey.ts';

/** A run, set against the cluster that it would change. */
export interface ProposedChange extends ReleaseName {
  request: Request;
  survey: Survey;
  facts: ClusterFacts;
  plugin: Plugin;
  profile: Profile;
  chosen: ChosenChart;
  version?: string;
  values: Values;
  entries: ReleaseObject[];
  /** What the plugin keeps outside its release. */
  state: KubeObject[];
  /** The CRDs that would be applied outside the release, and the cluster's copies of those that it has. */
  crds: KubeObject[];
  liveCrds: KubeObject[];
  /** Helm would be run. */
  changesRelease: boolean;
  now: number;
}
