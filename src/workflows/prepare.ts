import { joinChecks } from '../checks/rendered.ts';
import { blocks, joinVerdicts, passes } from '../common/verdicts.ts';
import { factsOf } from '../kube/facts.ts';
import type { Verdict } from '../model/findings.ts';
import type { Graph } from '../model/plan.ts';
import type { ClusterFacts } from '../model/snapshot.ts';
import { chooseValues } from '../release/values.ts';
import { fetchNamed, namedChart, pinned } from './prepare/chart.ts';
import { analyseDeployment, checkChosenValues, checkDeployment } from './prepare/checks.ts';
import { type Comparison, compare } from './prepare/compare.ts';
import { type RenderedRelease, renderDeployment } from './prepare/deployment.ts';
import { type Intent, resolveIntent, wantedBy } from './prepare/intent.ts';
import type { ClusterSource, Request, Tools } from './prepare/request.ts';
import { readCluster, type Survey, survey as surveyCluster } from './prepare/survey.ts';

export interface Prepared extends Verdict {
  intent: Intent;
  survey: Survey;
  facts: ClusterFacts;
  /** Absent when the version or the values were refused, so that nothing was rendered. */
  deployment?: RenderedRelease;
  graph?: Graph;
  /** Against the live cluster; absent on a snapshot. */
  comparison?: Comparison;
}

/** A preparation on a live cluster that nothing refuses. */
export type Approved = Prepared & { deployment: RenderedRelease; comparison: Comparison };

export function isApproved(prepared: Prepared, strict: boolean): prepared is Approved {
  return prepared.comparison !== undefined && passes(prepared, strict);
}

/** Everything that `install` does before its first write. `plan` is this and nothing more. */
export async function prepare(request: Request, subject: ClusterSource, tools: Tools): Promise<Prepared> {
  const source = namedChart(request);
  const [reading, fetched] = await Promise.all([
    readCluster(subject),
    source && fetchNamed(tools, { ...source, version: request.version }),
    tools.helm.version(),
  ]);
  const survey = await surveyCluster(subject, reading, request, wantedBy(request, fetched, reading));
  const installed = Boolean(survey.running ?? survey.unmanaged);
  const facts: ClusterFacts = { ...factsOf(survey.snapshot), installed, ...request.facts };

  const intent = await resolveIntent(request, await pinned(fetched, request, survey, tools), survey, facts, tools);
  const { chosen } = intent;
  if (!chosen || !passes(intent)) return { ...joinVerdicts(intent), intent, survey, facts };

  const situation = { request, intent, survey, facts };
  const values = chooseValues(situation, chosen.chart);
  const ofValues = joinVerdicts(intent, checkChosenValues(situation, chosen, values));
  if (!passes(ofValues)) return { ...ofValues, intent, survey, facts };

  const deployment = await renderDeployment(situation, chosen, values, tools);
  const ofObjects = await checkDeployment(situation, deployment, tools);
  const { graph, ...ofBootstrap } = analyseDeployment(situation, deployment);

  // Reading an object of such an API would only wait for the timeout.
  const usesDeadApi = ofBootstrap.findings.some((each) => each.rule === 'api-service-unavailable' && blocks(each));
  const cluster = 'cluster' in subject && !usesDeadApi ? subject.cluster : undefined;
  const comparison = cluster && (await compare(cluster, { ...situation, deployment }, tools.runtime));

  const verdict = joinVerdicts(joinChecks(ofValues, ofObjects), { findings: comparison?.findings }, ofBootstrap);
  return { ...verdict, intent, survey, facts, deployment, graph, comparison };
}
