import { containersOf, podSpecOf } from '../../manifests/workloads.ts';
import { isMapping, mappingsAt } from '../../model/data.ts';
import type { Finding, Severity } from '../../model/findings.ts';
import { idOf, type KubeObject } from '../../model/objects.ts';
import { kindOf } from '../../values/secrets.ts';

// How Go's templates print a whole number of a million or more that was read from a file.
const EXPONENT = /^(?:(--?[\w.-]+)=)?-?\d(\.\d+)?e\+(0[6-9]|[12]\d)$/;

/** Each setting that should be plain text and is not, with a phrase that names it. */
function oddSettings(object: KubeObject): [name: string, value: unknown][] {
  const odd: [string, unknown][] = [];
  const look = (kind: string, name: unknown, value: unknown): void => {
    if (typeof value === 'string' ? EXPONENT.test(value) : (value ?? null) !== null)
      odd.push([`${kind} ${name}`, value]);
  };
  if (object.kind === 'ConfigMap' && object.apiVersion === 'v1' && isMapping(object.data)) {
    for (const key of Object.keys(object.data)) look('The entry', key, object.data[key]);
  }
  for (const container of containersOf(podSpecOf(object))) {
    for (const variable of mappingsAt(container, 'env')) look('The variable', variable.name, variable.value);
    for (const word of [container.command, container.args].flat()) look('An argument of', container.name, word);
  }
  return odd;
}

/** Numbers that changed type or form on their way through a template. */
export function* checkRenderedNumbers(objects: readonly KubeObject[], exponents: Severity): Generator<Finding> {
  for (const object of objects) {
    for (const [name, value] of oddSettings(object)) {
      if (typeof value !== 'string') {
        const message = `${name} was rendered as ${kindOf(value)}, but Kubernetes takes only text there.`;
        const hint = 'Put quotes around the value; if it has them, the template needs `| quote`.';
        yield { rule: 'rendered-not-text', severity: 'error', message, hint, object: idOf(object) };
      } else {
        const message = `${name} was rendered with an exponent, which a program that wants a whole number cannot read.`;
        const hint =
          'Helm does this to large numbers from a file. Put quotes around the number, or give it with --set.';
        yield { rule: 'rendered-exponent', severity: exponents, message, hint, object: idOf(object) };
      }
    }
  }
}
