import { dig, isMapping } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import { quantityOf } from '../../common/quantity.ts';
import { LABEL_KEY, LABEL_VALUE } from '../../manifests/kinds.ts';
import type { Issue, PathStep, Values } from '../../model/index.ts';

type Fault = [steps: PathStep[], what: string];

function* labelFaults(labels: Values): Generator<Fault> {
  for (const [key, value] of Object.entries(labels)) {
    if (!LABEL_KEY.test(key)) yield [[key], 'has a name that no label can have'];
    else if (!LABEL_VALUE.test(String(value))) yield [[key], 'takes up to 63 letters, digits and inner - _ .'];
  }
}

function* annotationFaults(annotations: Values): Generator<Fault> {
  for (const key of Object.keys(annotations)) {
    if (!LABEL_KEY.test(key.toLowerCase())) yield [[key], 'has a name that no annotation can have'];
  }
}

function* tolerationFaults({ key, operator, value, effect, tolerationSeconds }: Values): Generator<Fault> {
  if (operator && operator !== 'Exists' && operator !== 'Equal') yield [['operator'], 'takes Exists or Equal'];
  else if (!key && operator !== 'Exists') yield [['operator'], 'must be Exists when there is no key'];
  if (key && !LABEL_KEY.test(String(key))) yield [['key'], 'is not the name of a taint'];
  if (value && operator === 'Exists') yield [['value'], 'must be empty when the operator is Exists'];
  if (effect && !['NoSchedule', 'PreferNoSchedule', 'NoExecute'].includes(String(effect))) {
    yield [['effect'], 'takes NoSchedule, PreferNoSchedule or NoExecute'];
  } else if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    yield [['effect'], 'must be NoExecute when tolerationSeconds is set'];
  }
}

function* resourceFaults(resources: Values): Generator<Fault> {
  for (const side of ['limits', 'requests']) {
    for (const [name, amount] of Object.entries(isMapping(resources[side]) ? resources[side] : {})) {
      if (!(quantityOf(amount) >= 0)) yield [[side, name], 'takes a quantity such as 250m or 128Mi'];
      else if (quantityOf(amount) > quantityOf(dig(resources, 'limits', name)))
        yield [[side, name], 'is above its limit'];
    }
  }
}

function* expressionFaults({ operator, values }: Values): Generator<Fault> {
  const amount = Array.isArray(values) ? values.length : 0;
  const fits = {
    In: amount > 0,
    NotIn: amount > 0,
    Exists: !amount,
    DoesNotExist: !amount,
    Gt: amount === 1,
    Lt: amount === 1,
  };
  const verdict = dig(fits, String(operator));
  if (verdict === false) yield [['values'], `cannot have ${amount} entries with the operator ${operator}`];
  if (operator && verdict === undefined) yield [['operator'], `takes ${Object.keys(fits).join(' or ')}`];
}

function* rolloutFaults(update: Values): Generator<Fault> {
  const limits = ['maxSurge', 'maxUnavailable'];
  for (const key of limits.filter((each) => update[each] !== undefined)) {
    const valid = typeof update[key] === 'number' ? update[key] >= 0 : /^\d+%$/.test(String(update[key]));
    if (!valid) yield [[key], 'takes a count without quotes, or a percentage'];
  }
  if (limits.every((key) => /^0%?$/.test(String(update[key]))))
    yield [['maxUnavailable'], 'cannot be 0 when maxSurge is'];
}

function* spreadFaults(spread: Values): Generator<Fault> {
  if (Number(spread.maxSkew) < 1) yield [['maxSkew'], 'must be at least 1'];
  const policy = ['Honor', 'Ignore'];
  const choices = {
    whenUnsatisfiable: ['DoNotSchedule', 'ScheduleAnyway'],
    nodeAffinityPolicy: policy,
    nodeTaintsPolicy: policy,
  };
  for (const [key, words] of Object.entries(choices))
    if (!words.includes(String(spread[key] ?? words[0]))) yield [[key], `takes ${words.join(' or ')}`];
}

function* preferenceFaults({ weight }: Values): Generator<Fault> {
  if (Number(weight) < 1 || Number(weight) > 100) yield [['weight'], 'takes 1 to 100'];
}

const BY_KEY: [RegExp, (part: Values) => Iterable<Fault>][] = [
  [/^topologySpreadConstraints$/, spreadFaults],
  [/^preferredDuringScheduling/, preferenceFaults],
  [/(^l|L)abels$|[nN]odeSelector$/, labelFaults],
  [/(^a|A)nnotations$/, annotationFaults],
  [/[tT]olerations$/, tolerationFaults],
  [/^resource(s|Requirements)$/, resourceFaults],
  [/^match(Expressions|Fields)$/, expressionFaults],
  [/^rollingUpdate$/, rolloutFaults],
];

/** Finds the parts of pod specs in some values by their keys, and applies Kubernetes' own rules to them. */
export function* checkPodSettings(value: unknown, path: PathStep[] = []): Generator<Issue> {
  if (typeof value !== 'object' || value === null) return;
  const name = String(path.findLast((step) => typeof step === 'string'));
  const check = isMapping(value) && BY_KEY.find(([pattern]) => pattern.test(name))?.[1];
  // The keys of a label map are a person's own, and may look like any of those above.
  for (const [key, child] of check === labelFaults
    ? []
    : Array.isArray(value)
      ? value.entries()
      : Object.entries(value)) {
    if (typeof child === 'object') yield* checkPodSettings(child, [...path, key]);
  }
  for (const [steps, what] of check ? check(value as Values) : []) {
    const at = [...path, ...steps];
    const message = `${formatPath(at)} ${what}.`;
    yield { rule: 'pod-setting', path: at, message, hint: 'Correct it: Kubernetes refuses a pod with this setting.' };
  }
}
