import type { Values } from '../../model/data.ts';
import type { ClusterFacts } from '../../model/facts.ts';
import type { ReleaseName } from '../../model/helm.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { Profile } from '../../model/profile.ts';
import type { ChosenChart } from '../prepare/chart.ts';
import type { Entry } from '../prepare/live.ts';
import type { Request } from '../prepare/request.ts';
import type { Survey } from '../prepare/survey.ts';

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
  entries: Entry[];
  /** What the plugin keeps outside its release. */
  state: KubeObject[];
  /** The CRDs that would be applied outside the release, and the cluster's copies of those that it has. */
  crds: KubeObject[];
  liveCrds: KubeObject[];
  /** Helm would be run. */
  changesRelease: boolean;
  now: number;
}
