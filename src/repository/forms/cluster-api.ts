import { installationsOf } from '../charts.ts';
import type { Form } from '../installation.ts';
import { inlineLayers, type Layer } from '../layers.ts';
import { childOf, textOf } from '../nodes.ts';
import { knownText } from '../variables.ts';

export const clusterApi: Form = {
  name: 'cluster-api',
  find: ({ repository, variants }) =>
    variants('HelmChartProxy', 'addons.cluster.x-k8s.io').flatMap((variant) => {
      const { object: at, scope } = variant;
      const spec = childOf(at, 'spec');
      const name = knownText(childOf(spec, 'chartName'), scope);
      const chart = { name, publisher: textOf(spec, 'repoURL'), version: childOf(spec, 'version') };
      const layers = (): Layer[] => inlineLayers(childOf(spec, 'valuesTemplate'), scope);
      return installationsOf(repository, { at, chart, scope, layers, variant });
    }),
};
