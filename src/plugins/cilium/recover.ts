import { CHART_VERSION_UNKNOWN, tagOf, versionOfImage } from '../../checks/network/image.ts';
import { dig, listAt, mappingsAt, textAt } from '../../common/data.ts';
import { findObject } from '../../manifests/objects.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { KubeObject, Recovered, Values } from '../../model/index.ts';
import { generatedFacts } from '../../profiles/known-charts.ts';
import { knownVersions } from '../../profiles/versions.ts';
import { schemaAt } from '../../values/schema.ts';
import { OPTIONS, optionsOf, valuesOfOptions } from './agent-settings.ts';
import { impliesEni } from './pools.ts';
import { recognition } from './recognition.ts';
import { data } from './versions.ts';

function endpointOf(container: unknown): Values {
  const variable = (name: string): unknown =>
    mappingsAt(container, 'env').findLast((each) => each.name === `KUBERNETES_SERVICE_${name}`);
  const reference = dig(variable('HOST'), 'valueFrom', 'configMapKeyRef');
  if (reference)
    return { k8sServiceHostRef: { name: textAt(reference, 'name') ?? '', key: textAt(reference, 'key') ?? '' } };
  return {
    k8sServiceHost: textAt(variable('HOST'), 'value') ?? '',
    k8sServicePort: textAt(variable('PORT'), 'value') ?? '',
  };
}

export function recover(objects: readonly KubeObject[], chartVersion?: string): Recovered | undefined {
  const config = findObject(objects, 'ConfigMap', 'cilium-config');
  const agent = objects.find(recognition.isAgent);
  if (!config || !agent) return undefined;
  const container = containerNamed(agent, 'cilium-agent');

  const version = versionOfImage(container?.image);
  const judged = chartVersion ?? version ?? knownVersions({ data }).at(-1) ?? '';
  const { schema } = generatedFacts(data, judged);
  // `extraConfig` may set an option that has no value in this version.
  const known = OPTIONS.filter(([, path]) => schemaAt(schema, path));
  const options = optionsOf(config.data, mappingsAt(container, 'env'), listAt(container, 'args'));
  const values = { ...endpointOf(container), ...valuesOfOptions(options, known) };
  if (options.ipam === 'eni') {
    values.eni = { enabled: true };
    // The chart chose that mode itself, and asks more of values that name it.
    if (values.routingMode === 'native' && impliesEni({ values, version: judged })) delete values.routingMode;
  }
  const tag = tagOf(container?.image);
  if (chartVersion && tag) values.image = { tag, repository: container?.image?.split(`:${tag}`)[0] };
  const holders: Recovered['holders'] = [
    ...OPTIONS.map(([, path]): [string, KubeObject] => [path, config]),
    ...['k8sServiceHost', 'k8sServicePort', 'image.tag'].map((path): [string, KubeObject] => [path, agent]),
  ];
  return {
    values,
    holders,
    version,
    outcomes: chartVersion ? [] : [CHART_VERSION_UNKNOWN],
  };
}
