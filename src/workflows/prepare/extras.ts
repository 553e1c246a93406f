import { isDeepStrictEqual } from 'node:util';
import { servedBy, unavailableApis } from '../../checks/bootstrap/admission-needs.ts';
import type { Context } from '../../checks/context.ts';
import { ApiError, absentIfForbidden, hasStatus } from '../../common/errors.ts';
import { redact } from '../../common/secrets.ts';
import { someOf } from '../../common/text.ts';
import { joinVerdicts } from '../../common/verdicts.ts';
import { hasRead } from '../../kube/snapshot/parts.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { extendsValue } from '../../manifests/merge-patch.ts';
import { contentOf, defines, findObject, groupOf, idOf, isPlaceholder, refOf } from '../../manifests/objects.ts';
import { releaseOwning } from '../../manifests/ownership.ts';
import { secretsIn } from '../../manifests/pod-spec.ts';
import type { Cluster, Draft, Extra, KubeObject, PlannedExtra, Problem } from '../../model/index.ts';
import { aboutExtra, checkExtras, comingCrds, isEarly, lacksNamespace } from '../../release/extras.ts';
import { inBatches } from '../api.ts';

interface Trial {
  change: PlannedExtra['change'];
  /** The API server has validated it. */
  isAccepted?: boolean;
  problem?: Problem;
}

const essenceOf = (object: KubeObject): unknown[] => [
  contentOf(object),
  object.metadata.labels,
  object.metadata.annotations,
];

function isComing(object: KubeObject, context: Context): boolean {
  const group = groupOf(object);
  const { crdGroups = [] } = context.rendered.plugin.lifecycle;
  // Of an unknown chart, it is not known which CRDs its pods will make.
  const mayMakeAny = crdGroups.length === 0 && context.rendered.profile.operator !== undefined;
  return (
    mayMakeAny ||
    crdGroups.some((each) => group === each || group.endsWith(`.${each}`)) ||
    comingCrds(context).some((crd) => defines(crd, object)) ||
    context.rendered.objects.some((each) => each.kind === Kinds.apiService.kind && servedBy(each, [object]))
  );
}

function hasHome({ metadata: { namespace } }: KubeObject, { request, state, rendered }: Context): boolean {
  const objects = [
    ...state.snapshot.namespaces,
    ...rendered.objects,
    ...(request.extras ?? []).map(({ object }) => object),
  ];
  return (
    !namespace ||
    !hasRead(state.snapshot, 'namespaces') ||
    [rendered.namespace, ...(rendered.plugin.bootstrap.namespaces ?? [])].includes(namespace) ||
    findObject(objects, Kinds.namespace.kind, namespace) !== undefined
  );
}

async function tryOut(cluster: Cluster, extra: Extra, context: Context): Promise<Trial> {
  const { object } = extra;
  const refused = (message: string, hint: string): Trial => ({
    change: 'unknown',
    problem: { rule: 'extra-object', ...aboutExtra(extra), message, hint },
  });
  if (unavailableApis(context.state.snapshot).some((each) => servedBy(each, [object]))) return { change: 'unknown' };
  const resource = await cluster.resource(object);
  if (resource?.namespaced && !object.metadata.namespace) return { change: 'unknown', problem: lacksNamespace(extra) };
  if (resource?.namespaced !== false && !hasHome(object, context))
    return refused(`The namespace of ${idOf(object)} does not exist.`, 'Add the Namespace to the file.');
  if (!resource) {
    const message = `The cluster does not serve ${object.kind} in ${object.apiVersion}, and nothing in this run brings it.`;
    return isComing(object, context)
      ? { change: 'added' }
      : refused(message, 'Check both spellings, or add its CRD to the file.');
  }
  const live = await cluster.get(refOf(object)).catch(absentIfForbidden);
  const owner = live && releaseOwning(live);
  if (owner)
    return refused(
      `${idOf(object)} belongs to the Helm release ${owner.release}.`,
      "Change it through that release's values.",
    );
  try {
    const after = await cluster.tryApply(object);
    const isSame = live && isDeepStrictEqual(essenceOf(live), essenceOf(after));
    return { change: live ? (isSame ? 'unchanged' : 'changed') : 'added', isAccepted: true };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // A CRD that this run brings may have fields that the cluster's lacks.
    const mayChange = context.rendered.crds.some((crd) => defines(crd, object) && !isPlaceholder(crd));
    if (!hasStatus(error, 404) && error.finding.rule !== 'missing-rights' && !mayChange)
      return refused(redact(error.finding.message, secretsIn(object)), 'Correct the object.');
    return { change: live ? (extendsValue(contentOf(object), contentOf(live)) ? 'unknown' : 'changed') : 'added' };
  }
}

/** Checks the objects of `--apply` against the API server where it has their kind, else against a CRD that is at hand. */
export async function checkExtraObjects(
  cluster: Cluster | undefined,
  context: Context,
): Promise<Draft & { extras: PlannedExtra[] }> {
  const [{ extras = [] }, { plugin }] = [context.request, context.rendered];
  const offline = checkExtras(context);
  const trials = await inBatches(
    extras,
    async (extra): Promise<Trial & Extra> => ({
      ...extra,
      ...(cluster && offline.length === 0 ? await tryOut(cluster, extra, context) : { change: 'unknown' }),
    }),
  );
  const crds = comingCrds(context).filter((crd) => !isPlaceholder(crd));
  const open = trials.filter(({ isAccepted, problem }) => !isAccepted && !problem);
  const formOf = ({ object }: Extra): KubeObject | undefined =>
    [object, plugin.lifecycle.extras?.storedAs(object)].find((form) => form && crds.some((crd) => defines(crd, form)));
  const { checkAgainstCrds } = await import('../../checks/schemas/chart-schemas.ts');
  const ofCrds = open.flatMap((extra) =>
    checkAgainstCrds(plugin, [formOf(extra) ?? []].flat(), crds).map((each) => ({
      ...each,
      path: undefined,
      ...aboutExtra(extra),
    })),
  );
  const unchecked = open.filter((extra) => !formOf(extra)).map(({ object }) => idOf(object));
  const reason = `no schema is available for ${someOf(unchecked, 5)}, which the API server checks when they are applied`;
  return {
    ...joinVerdicts<Problem>({
      findings: [...offline, ...trials.flatMap(({ problem }) => problem ?? []), ...ofCrds],
      notChecked: unchecked.length > 0 ? [{ rule: 'extra-object', reason }] : [],
    }),
    extras: trials.map(({ object, change }) => ({
      object: idOf(object),
      change,
      when: isEarly(object, plugin) ? 'early' : 'late',
    })),
  };
}
