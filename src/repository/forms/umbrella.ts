import { posix } from 'node:path';
import { installationsOf } from '../charts.ts';
import type { Form } from '../installation.ts';
import { type Layer, unreadLayer } from '../layers.ts';
import { indexBy } from '../repository.ts';

/** Such as values-prod.yaml, prod.values.yaml or values/prod.yaml. */
const MORE_VALUES = /(^|\/)(values[^/]+|[^/]+[-_.]values|values\/[^/]+)\.ya?ml$/;

export const umbrella: Form = {
  name: 'umbrella',
  find({ repository, wrappers }) {
    const unclaimed = repository.files.filter((path) => MORE_VALUES.test(path) && !repository.claimed.has(path));
    const beside = indexBy(unclaimed, (path) => [posix.dirname(path).replace(/(^|\/)values$/, '') || '.']);
    const released = new Set(repository.claimed);
    return wrappers.flatMap((folder) => {
      const file = posix.join(folder, 'Chart.yaml');
      const [at] = repository.files.includes(file) ? repository.documents(file) : [];
      if (!at) return [];
      const scope = { variables: repository.variablesFor(file) };
      const release = (layers: Layer[], via?: string): ReturnType<Form['find']> =>
        installationsOf(repository, { at, chart: { folder }, scope, layers: () => layers, via });
      const others = beside.get(folder) ?? [];
      const over = others.length > 0 ? [unreadLayer('another values file of the chart may go over these')] : [];
      return [
        // A release of another form has said how the chart is installed.
        ...(released.has(file) ? [] : release(over)),
        ...others.flatMap((path) => release([repository.valuesFile(path, scope)], repository.tree.nameOf(path))),
      ];
    });
  },
};
