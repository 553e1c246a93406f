import { checkEndpoint } from '../../checks/network/endpoint.ts';
import { checkImageVersion } from '../../checks/network/image.ts';
import { checkMtu } from '../../checks/network/mtu.ts';
import {
  checkInsideCluster,
  checkNodesHaveRanges,
  checkPodRanges,
  invalidRange,
  nameOf,
  parsed,
} from '../../checks/network/pod-ranges.ts';
import { contains, parseRange } from '../../common/cidr.ts';
import { textAt } from '../../common/data.ts';
import { valueAt } from '../../common/paths.ts';
import { describeValue } from '../../common/secrets.ts';
import type { Issue, Outcomes, RuleInput, Values } from '../../model/index.ts';
import { checkPools, familiesOn, ipamMode, podRanges } from './pools.ts';

export const ENDPOINT = { host: 'k8sServiceHost', port: 'k8sServicePort' };

/** When the first key is on, the second must be. */
const NEEDS = [
  ['hubble.relay.enabled', 'hubble.enabled'],
  ['ingressController.enabled', 'l7Proxy'],
  ['gatewayAPI.enabled', 'l7Proxy'],
  ['authentication.mutual.spire.enabled', 'authentication.enabled'],
] as const;

function isOn(values: Values, path: string): boolean {
  return String(valueAt(values, path)) === 'true';
}

/** The API server's address comes from somewhere other than `k8sServiceHost`. */
export function hasIndirectEndpoint(values: Values): boolean {
  const byReference = textAt(values, 'k8sServiceHostRef', 'name') && textAt(values, 'k8sServiceHostRef', 'key');
  return Boolean(byReference || textAt(values, 'k8s', 'apiServerURLs') || textAt(values, 'kubeConfigPath'));
}

export function routingMode(values: Values): string {
  return (
    textAt(values, 'routingMode') ?? (isOn(values, 'eni.enabled') || isOn(values, 'gke.enabled') ? 'native' : 'tunnel')
  );
}

function conflict(path: string, message: string, hint: string): Issue {
  return { rule: 'conflicting-values', path, message, hint };
}

function* checkServices({ values, facts }: RuleInput): Outcomes {
  const path = 'kubeProxyReplacement';
  const word = String(values[path] || false);
  if (word !== 'true' && word !== 'false') {
    const meant = { strict: 'true', probe: 'true', partial: 'false', disabled: 'false' }[word.toLowerCase()];
    const [found, hint] = [
      describeValue(values[path]),
      typeof meant === 'string' ? `That is an old spelling: write ${meant}.` : 'Write true or false.',
    ];
    yield { rule: 'wrong-value', path, message: `${path} cannot be ${found}.`, hint, wanted: 'true or false', found };
  } else if (word === 'false' && facts.kubeProxy === false) {
    const message = 'The cluster has no kube-proxy, and Cilium is not told to take its place.';
    yield { rule: 'no-service-proxy', path, message, hint: 'Set it to true.' };
  } else if (word === 'false' && isOn(values, 'bpf.masquerade') && !isOn(values, 'nodePort.enabled')) {
    const message = "eBPF masquerading needs Cilium's own node ports, and the agent stops without them.";
    yield { ...conflict('bpf.masquerade', message, `Remove it, or set ${path} to true.`), severity: 'warning' };
  }

  const host = textAt(values, ENDPOINT.host);
  if (host && textAt(values, 'k8sServiceHostRef', 'name') && textAt(values, 'k8sServiceHostRef', 'key')) {
    yield conflict(
      'k8sServiceHostRef',
      'k8sServiceHostRef and k8sServiceHost exclude each other.',
      'Keep one of them.',
    );
  }
  if (host === 'auto' || (!host && hasIndirectEndpoint(values))) return;
  yield* checkEndpoint(values, ENDPOINT, facts);
  if (!host && word === 'true' && facts.kubeProxy === undefined) {
    yield { rule: 'api-endpoint-missing', reason: 'whether kube-proxy runs is not known', flag: '--cluster' };
  }
}

function* checkRouting(subject: RuleInput): Generator<Issue> {
  const { values } = subject;
  const mode = routingMode(values);
  if (mode === 'tunnel' && isOn(values, 'autoDirectNodeRoutes')) {
    yield conflict(
      'autoDirectNodeRoutes',
      'The agent refuses direct routes while it tunnels.',
      'Remove it, or set routingMode to native.',
    );
  }
  for (const [key, wanted] of [
    ['gke.enabled', 'native'],
    ['aksbyocni.enabled', 'tunnel'],
  ] as const) {
    if (isOn(values, key) && mode !== wanted)
      yield conflict('routingMode', `${key} needs routingMode: ${wanted}.`, 'Remove it.');
  }
  const ipam = ipamMode(values);
  for (const family of familiesOn(values)) {
    const path = `${family.toLowerCase()}NativeRoutingCIDR`;
    const text = textAt(values, path);
    const native = text && parseRange(text);
    if (text && !native) yield invalidRange(path, text);
    const masquerades = values[`enable${family}Masquerade`] !== false && !isOn(values, 'ipMasqAgent.enabled');
    const isDerived =
      ipam === 'cluster-pool'
        ? isOn(values, 'nativeRoutingCIDRFromClusterPool')
        : family === 'IPv4' && /^(eni|alibabacloud)$/.test(ipam);
    if (!text && values.routingMode === 'native' && masquerades && !isDerived) {
      const message = `Native routing with masquerading needs ${path}, to know which traffic to leave alone.`;
      yield { rule: 'missing-key', path, message, hint: 'Set it to a range that holds all pod ranges.' };
    }
    for (const pool of parsed(podRanges(subject))) {
      if (!native || pool.range.family !== family || contains(native, pool.range)) continue;
      const message = `${path} does not choose pod addresses. ${nameOf(pool)} does, and lies outside it.`;
      yield {
        rule: 'native-routing-range',
        path,
        message,
        hint: `Set ${pool.path.replace(/\[.*/, '')} too.`,
        found: text,
      };
    }
  }
}

function* checkFeatures({ values }: RuleInput): Generator<Issue> {
  const needsRelay = isOn(values, 'hubble.ui.standalone.enabled')
    ? []
    : [['hubble.ui.enabled', 'hubble.relay.enabled'] as const];
  for (const [feature, need] of [...NEEDS, ...needsRelay]) {
    if (isOn(values, feature) && !isOn(values, need))
      yield conflict(need, `${feature} needs ${need}.`, 'Set it to true.');
  }
  if (familiesOn(values).length === 0) yield conflict('ipv4.enabled', 'Both address families are off.', 'Turn one on.');
  const name = String(valueAt(values, 'cluster.name') ?? 'default');
  if (!/^([a-z\d][a-z\d-]{0,30})?[a-z\d]$/.test(name)) {
    const found = describeValue(name);
    const message = `A cluster cannot be named ${found}.`;
    const hint = 'Use up to 32 small letters, digits and inner dashes.';
    yield { rule: 'wrong-value', path: 'cluster.name', message, hint, found };
  } else if (name === 'default' && valueAt(values, 'cluster.id')) {
    yield conflict('cluster.name', 'A cluster with an id needs a name of its own.', 'Set it.');
  }
}

export function* rules(subject: RuleInput): Outcomes {
  const { values, facts } = subject;
  const ranges = podRanges(subject);
  yield* checkPodRanges(ranges, facts, textAt(values, ENDPOINT.host));
  // Cilium hands out its own pool, whatever range the cluster declares.
  yield* checkInsideCluster(ranges, facts, 'warning');
  yield* checkPools(subject);
  if (ipamMode(values) === 'kubernetes') yield* checkNodesHaveRanges('ipam.mode', facts);
  yield* checkServices(subject);
  yield* checkRouting(subject);
  yield* checkFeatures(subject);
  // This is the MTU of the nodes' network; Cilium takes its tunnel's share off by itself.
  yield* checkMtu({ path: 'MTU', mtu: Number(values.MTU), hasIpv6: familiesOn(values).includes('IPv6') }, facts);
  for (const section of ['image', 'operator.image']) yield* checkImageVersion(subject, section);
}
