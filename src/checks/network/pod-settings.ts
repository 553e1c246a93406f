import { parseAddress } from '../../common/cidr.ts';
import { dig, isMapping, listAt, mappingsAt } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import { quantityOf } from '../../common/quantity.ts';
import { LABEL_KEY, LABEL_VALUE, OBJECT_NAME } from '../../manifests/kinds.ts';
import type { Issue, PathStep, Values } from '../../model/index.ts';
import {
  choiceFaults,
  expressionFaults,
  type Fault,
  LABEL_VALUE_FORM,
  preferenceFaults,
  repeatedSpreads,
  spreadFaults,
  termFaults,
  tolerationFaults,
} from './pod-placement.ts';

/** Those of which a container may request less than its limit. */
const SHARED_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const PULL_POLICIES = ['Always', 'IfNotPresent', 'Never'];
const DNS_POLICIES = ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'];

function* labelFaults(labels: Values): Generator<Fault> {
  for (const [key, value] of Object.entries(labels)) {
    if (!LABEL_KEY.test(key)) yield [[key], 'has a name that no label can have'];
    else if (!LABEL_VALUE.test(String(value))) yield [[key], LABEL_VALUE_FORM];
  }
}

function* annotationFaults(annotations: Values): Generator<Fault> {
  for (const key of Object.keys(annotations)) {
    if (!LABEL_KEY.test(key.toLowerCase())) yield [[key], 'has a name that no annotation can have'];
  }
}

function* resourceFaults(resources: Values): Generator<Fault> {
  for (const side of ['limits', 'requests']) {
    for (const [name, amount] of Object.entries(isMapping(resources[side]) ? resources[side] : {})) {
      const [quantity, limit] = [quantityOf(amount), quantityOf(dig(resources, 'limits', name))];
      const isExtended = name.includes('/') && !name.includes('kubernetes.io/');
      const isShared = SHARED_RESOURCES.includes(name) || name.includes('kubernetes.io/');
      if (!isShared && !(LABEL_KEY.test(name) && (isExtended || name.startsWith('hugepages-'))))
        yield [
          [side, name],
          `names no resource: a container has ${SHARED_RESOURCES.join(', ')} and those with a domain`,
        ];
      else if (!(quantity >= 0)) yield [[side, name], 'takes a quantity such as 250m or 128Mi'];
      else if (isExtended && !Number.isInteger(quantity)) yield [[side, name], 'takes a whole number'];
      else if (!isShared && quantity !== limit) yield [[side, name], 'needs a limit of the same amount'];
      else if (quantity > limit) yield [[side, name], 'is above its limit'];
    }
  }
  if (listAt(resources, 'claims').length > 0) yield [['claims'], 'names resource claims, and the pod has none'];
}

function isZero(limit: unknown): boolean {
  return /^0+%?$/.test(String(limit));
}

function exceedsAll(limit: unknown): boolean {
  return Number(/^(\d+)%$/.exec(String(limit))?.[1]) > 100;
}

function* rolloutFaults(update: Values): Generator<Fault> {
  for (const key of ['maxSurge', 'maxUnavailable'].filter((each) => update[each] !== undefined)) {
    const valid = typeof update[key] === 'number' ? update[key] >= 0 : /^\d+%$/.test(String(update[key]));
    if (!valid) yield [[key], 'takes a count without quotes, or a percentage'];
  }
  if (exceedsAll(update.maxUnavailable)) yield [['maxUnavailable'], 'cannot be above 100%'];
  if (isZero(update.maxSurge) && isZero(update.maxUnavailable))
    yield [['maxUnavailable'], 'cannot be 0 when maxSurge is'];
}

function* dnsFaults(config: Values): Generator<Fault> {
  const [servers, searches] = [listAt(config, 'nameservers'), listAt(config, 'searches')];
  if (servers.length > 3) yield [['nameservers'], 'takes at most 3 entries'];
  if (searches.length > 32) yield [['searches'], 'takes at most 32 entries'];
  for (const [index, server] of servers.entries())
    if (!parseAddress(String(server))) yield [['nameservers', index], 'takes an IP address'];
  for (const [index, domain] of searches.entries())
    if (!/^[a-z\d_.-]+$/.test(String(domain))) yield [['searches', index], 'takes a domain in lower-case letters'];
  for (const [index, { name }] of mappingsAt(config, 'options').entries())
    if (!name) yield [['options', index, 'name'], 'cannot be empty'];
}

function* probeFaults(probe: Values): Generator<Fault> {
  for (const [key, value] of Object.entries(probe)) if (Number(value) < 0) yield [[key], 'cannot be negative'];
}

function* portFaults({ containerPort }: Values): Generator<Fault> {
  if (Number(containerPort) < 1 || Number(containerPort) > 65535) yield [['containerPort'], 'takes 1 to 65535'];
}

function* variableFaults({ value, valueFrom }: Values): Generator<Fault> {
  if (value && valueFrom) yield [['valueFrom'], 'cannot be set together with value'];
}

/** Single fields of a pod or a container, in whatever mapping they stand. */
function* fieldFaults(part: Values): Generator<Fault> {
  if (part.priorityClassName && !OBJECT_NAME.test(String(part.priorityClassName)))
    yield [['priorityClassName'], 'takes lower-case letters, digits, dashes and dots'];
  for (const key of ['pullPolicy', 'imagePullPolicy']) yield* choiceFaults(part, key, PULL_POLICIES);
  yield* choiceFaults(part, 'dnsPolicy', DNS_POLICIES);
  yield* repeatedSpreads(part);
}

const BY_KEY: [RegExp, (part: Values, path: readonly PathStep[]) => Iterable<Fault>][] = [
  [/^(requiredDuringScheduling|podAffinityTerm$)/, termFaults],
  [/^topologySpreadConstraints$/, spreadFaults],
  [/^preferredDuringScheduling/, preferenceFaults],
  [/(^l|L)abels$|[nN]odeSelector$/, labelFaults],
  [/(^a|A)nnotations$/, annotationFaults],
  [/[tT]olerations$/, tolerationFaults],
  [/^(resource(s|Requirements)|initResources)$/, resourceFaults],
  [/^match(Expressions|Fields)$/, expressionFaults],
  [/^rollingUpdate$/, rolloutFaults],
  [/^dnsConfig$/, dnsFaults],
  [/Probe$/, probeFaults],
  [/^ports$/, portFaults],
  [/^(env|extraEnv)$/, variableFaults],
];

function issueOf(path: readonly PathStep[], [steps, what]: Fault): Issue {
  const at = [...path, ...steps];
  const message = `${formatPath(at)} ${what}.`;
  return { rule: 'pod-setting', path: at, message, hint: 'Correct it: Kubernetes refuses a pod with this setting.' };
}

/** Finds the parts of pod specs in some values by their keys, and applies Kubernetes' own rules to them. */
export function* checkPodSettings(value: unknown, path: PathStep[] = []): Generator<Issue> {
  if (typeof value !== 'object' || value === null) return;
  const name = String(path.findLast((step) => typeof step === 'string'));
  const check = isMapping(value) && (BY_KEY.find(([pattern]) => pattern.test(name))?.[1] ?? fieldFaults);
  // The keys of a label map are a person's own, and may look like any of those above.
  for (const [key, child] of check === labelFaults
    ? []
    : Array.isArray(value)
      ? value.entries()
      : Object.entries(value)) {
    if (typeof child === 'object') yield* checkPodSettings(child, [...path, key]);
  }
  for (const fault of check ? check(value as Values, path) : []) yield issueOf(path, fault);
}

/** A DaemonSet either surges or takes pods down. Left out, `maxUnavailable` is not 0 and `maxSurge` is. */
export function* checkDaemonSetUpdate(strategy: unknown, path: readonly PathStep[]): Generator<Issue> {
  const update = dig(strategy, 'rollingUpdate');
  if (!isMapping(update) || dig(strategy, 'type') === 'OnDelete') return;
  const { maxSurge, maxUnavailable } = update;
  const refused = (key: string, what: string, hint: string): Issue => ({
    ...issueOf(path, [['rollingUpdate', key], what]),
    hint,
  });
  if (exceedsAll(maxSurge)) yield refused('maxSurge', 'cannot be above 100%', 'Lower it.');
  else if (maxSurge !== undefined && !isZero(maxSurge) && !isZero(maxUnavailable)) {
    const hint = "Remove it. A second agent on a node would also find the first one's ports taken.";
    yield refused('maxSurge', 'must be 0 unless maxUnavailable is, or Kubernetes refuses the DaemonSet', hint);
  } else if (maxSurge === undefined && isZero(maxUnavailable))
    yield refused('maxUnavailable', 'cannot be 0 without a maxSurge', 'Raise it, or remove it.');
}
