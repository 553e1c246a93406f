// The objects of `--apply`: no part of the release, and never deleted.
import type { Context } from '../checks/context.ts';
import { groupBy } from '../common/collections.ts';
import { textAt } from '../common/data.ts';
import { CLUSTER_WIDE_KIND, Kinds } from '../manifests/kinds.ts';
import { defines, groupOf, idOf, isCrd, isCustomResource, refIn } from '../manifests/objects.ts';
import type { Extra, KubeObject, Plugin, Problem } from '../model/index.ts';

/** They need no pod network, and a pod of the plugin may need them. */
const EARLY_KINDS =
  /^(Namespace|CustomResourceDefinition|Secret|ConfigMap|ServiceAccount|(Cluster)?Role(Binding)?|PriorityClass)$/;

export function isEarly(object: KubeObject, { lifecycle }: Plugin): boolean {
  return isCustomResource(object)
    ? Boolean(lifecycle.extras?.early.includes(object.kind))
    : EARLY_KINDS.test(object.kind);
}

/** What others depend on comes first. */
export function inApplyOrder(extras: readonly Extra[]): Extra[] {
  const rank = ({ object }: Extra): number => [object.kind === Kinds.namespace.kind, isCrd(object), true].indexOf(true);
  return extras.toSorted((a, b) => rank(a) - rank(b));
}

export function aboutExtra({ object, file, line }: Extra): Pick<Problem, 'object' | 'file' | 'line'> {
  return { object: idOf(object), file, line };
}

/** The CRDs that come with this run. */
export function comingCrds({ request: { extras = [] }, rendered }: Context): KubeObject[] {
  return [...rendered.crds, ...[...rendered.objects, ...extras.map(({ object }) => object)].filter(isCrd)];
}

export function lacksNamespace(extra: Extra): Problem {
  const message = `${idOf(extra.object)} names no namespace.`;
  return { rule: 'extra-object', ...aboutExtra(extra), message, hint: 'Give it metadata.namespace.' };
}

/** What can be said of them with no cluster. */
export function checkExtras(context: Context): Problem[] {
  const [{ extras = [] }, { objects, namespace, plugin }] = [context.request, context.rendered];
  const keyOf = (object: KubeObject): string => `${groupOf(object)} ${idOf(refIn(namespace, object))}`;
  const ofRelease = new Set(objects.map(keyOf));
  const crds = comingCrds(context);
  return [...groupBy(extras, ({ object }) => keyOf(object)).values()].flatMap(([extra, again]): Problem[] => {
    if (!extra) return [];
    const { object } = extra;
    const refused = (message: string, hint: string, about = extra): Problem[] => [
      { rule: 'extra-object', ...aboutExtra(about), message: `${idOf(object)} ${message}.`, hint },
    ];
    if (again) return refused(`is also in ${extra.file}, at line ${extra.line}`, 'Keep one of the two.', again);
    if (ofRelease.has(keyOf(object)))
      return refused('is part of the release', "Set it through the chart's values, where the guards see it.");
    const obstacle = plugin.lifecycle.extras?.obstacle(object, objects, [
      ...context.state.inventory.crds,
      ...crds.map(({ metadata }) => metadata.name),
    ]);
    if (obstacle) return refused(obstacle.message, obstacle.hint);
    const isNamespaced = isCustomResource(object)
      ? textAt(
          crds.find((crd) => defines(crd, object)),
          'spec',
          'scope',
        ) === 'Namespaced'
      : groupOf(object) === '' && !CLUSTER_WIDE_KIND.test(object.kind);
    return isNamespaced && !object.metadata.namespace ? [lacksNamespace(extra)] : [];
  });
}
