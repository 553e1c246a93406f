import type { Shape } from '../../model/shape.ts';
import { each, fields, listOf, mapOf, oneOf } from './build.ts';

type Name =
  | 'textMap'
  | 'tolerations'
  | 'resources'
  | 'nodeAffinity'
  | 'affinity'
  | 'spread'
  | 'dnsConfig'
  | 'dnsPolicy'
  | 'env'
  | 'pullSecrets';

function build(hasRecentKeys: boolean): Record<Name, Shape> {
  const texts = listOf('text');
  const textMap = mapOf('text');
  const expressions = listOf(fields({ key: 'text', operator: 'text', values: texts }, 'key', 'operator'));
  const labelSelector = fields({ matchLabels: textMap, matchExpressions: expressions });
  const nodeTerm = fields({ matchExpressions: expressions, matchFields: expressions });
  const podTerm = fields(
    {
      ...each('labelSelector namespaceSelector', labelSelector),
      ...(hasRecentKeys && each('matchLabelKeys mismatchLabelKeys', texts)),
      namespaces: texts,
      topologyKey: 'text',
    },
    'topologyKey',
  );
  const rules = (required: Shape, termKey: string, term: Shape): Shape =>
    fields({
      requiredDuringSchedulingIgnoredDuringExecution: required,
      preferredDuringSchedulingIgnoredDuringExecution: listOf(
        fields({ weight: { min: 1, max: 100 }, [termKey]: term }, 'weight', termKey),
      ),
    });
  const nodeAffinity = rules(
    fields({ nodeSelectorTerms: listOf(nodeTerm) }, 'nodeSelectorTerms'),
    'preference',
    nodeTerm,
  );
  const podAffinity = rules(listOf(podTerm), 'podAffinityTerm', podTerm);
  return {
    textMap,
    nodeAffinity,
    affinity: fields({ nodeAffinity, podAffinity, podAntiAffinity: podAffinity }),
    tolerations: listOf(fields({ ...each('key operator value effect', 'text'), tolerationSeconds: 'integer' })),
    resources: fields({
      ...each('limits requests', mapOf('scalar')),
      claims: listOf(fields({ name: 'text', request: hasRecentKeys && 'text' }, 'name')),
    }),
    spread: listOf(
      fields(
        {
          ...each('maxSkew minDomains', { min: 1, max: 2 ** 31 - 1 }),
          ...each('nodeAffinityPolicy nodeTaintsPolicy', oneOf('Honor', 'Ignore')),
          whenUnsatisfiable: oneOf('DoNotSchedule', 'ScheduleAnyway'),
          topologyKey: 'text',
          matchLabelKeys: texts,
          labelSelector,
        },
        'maxSkew',
        'topologyKey',
        'whenUnsatisfiable',
      ),
    ),
    dnsConfig: fields({
      nameservers: texts,
      searches: texts,
      options: listOf(fields({ name: 'text', value: 'text' })),
    }),
    dnsPolicy: oneOf('', 'Default', 'ClusterFirst', 'ClusterFirstWithHostNet', 'None'),
    env: listOf(fields({ name: 'text', value: 'text', valueFrom: mapOf('any') }, 'name')),
    pullSecrets: listOf(fields({ name: 'text' })),
  };
}

const built = new Map<boolean, Record<Name, Shape>>();

/** The parts of a pod spec that charts copy from their values. An old CRD lacks the keys of Kubernetes 1.29 and on. */
export function podShapes({ hasRecentKeys = true } = {}): Record<Name, Shape> {
  const shapes = built.get(hasRecentKeys) ?? build(hasRecentKeys);
  built.set(hasRecentKeys, shapes);
  return shapes;
}
