import { expect, test } from 'vitest';
import { atLeast } from '../../src/common/versions.ts';
import { plugins } from '../../src/plugins/registry.ts';
import { generatedFacts } from '../../src/profiles/known-charts.ts';
import { knownVersions } from '../../src/profiles/versions.ts';
import { schemaAt } from '../../src/values/schema.ts';
import { check } from '../support/checking.ts';

async function findingOf(profile, yaml, version) {
  const { findings } = await check(yaml, { profile, version });
  expect(findings).toHaveLength(1);
  return findings[0];
}

test.each([
  ['cilium', 'loadBalancer: {enabled: true}'],
  ['cilium', 'prometheus: {annotations: {a: b}}'],
  ['cilium', 'hubble: {replicas: 2}'],
  ['cilium', 'hubble: {resources: {limits: {cpu: 1}}}'],
  ['cilium', 'hubble: {tracing: {enabled: true}}'],
  ['cilium', 'ipam: {enabled: true}'],
  ['cilium', 'bgpControlPlane: {v2Enabled: true}'],
  ['cilium', 'cri: {socket: a}'],
  ['calico', 'typha: {enabled: true, replicas: 2}'],
  ['calico', 'typha: {resources: {limits: {cpu: 1}}}'],
  ['cilium', 'cidr: 10.1.0.0/16'],
  ['calico', 'version: v3.30.0'],
  ['calico', 'node: {}'],
])('%s: %s is sent to no other key', async (profile, yaml) => {
  expect(await findingOf(profile, yaml)).toMatchObject({
    rule: 'unknown-key',
    hint: expect.stringMatching(/^Remove it\./),
  });
});

test.each([
  ['calico', 'felixConfiguration: {wireguardEnabled: true}', 'Did you mean defaultFelixConfiguration?'],
  ['calico', 'installation: {felixConfiguration: {mtuIfacePattern: a}}', 'Did you mean defaultFelixConfiguration?'],
  ['calico', 'typha: {caBundle: a}', 'Move it to certs.typha.'],
  ['cilium', 'masquerade: true', 'Move it to bpf.masquerade.'],
  ['cilium', 'bpf: {autoDirectNodeRoutes: false}', 'Move it to autoDirectNodeRoutes.'],
  ['cilium', 'operator: {serviceMonitor: {enabled: true}}', 'Move it to operator.prometheus.serviceMonitor.'],
  ['cilium', 'operator: {clusterPoolIPv4MaskSize: 25}', 'Move it to ipam.operator.clusterPoolIPv4MaskSize.'],
  ['cilium', 'agentValues: {routingMode: tunnel}', 'Remove agentValues, and move what it holds up one level.'],
  ['cilium', 'ingress: {enabled: true}', 'Did you mean ingressController?'],
  [
    'calico',
    'installation: {typhaDeployment: {spec: {tolerations: []}}}',
    'Move it to installation.typhaDeployment.spec.template.spec.tolerations.',
  ],
  ['cilium', 'mtu: 1400', 'Did you mean MTU?'],
  ['cilium', 'l2announce: {enabled: true}', 'Did you mean l2announcements?'],
])('%s: %s gets "%s"', async (profile, yaml, hint) => {
  expect((await findingOf(profile, yaml)).hint).toBe(hint);
});

test.each([
  ['externalIPs: {enabled: true}', '1.20.0', /removed from the chart in 1\.17\.6/, /kubeProxyReplacement: true/],
  ['nodePort: {enabled: true}', '1.19.99', /removed from the chart in 1\.19\b/, /kubeProxyReplacement: true/],
  ['bgp: {enabled: true}', '1.19.6', /removed from the chart in 1\.17\b/, /bgpControlPlane/],
  ['customCalls: {enabled: true}', '1.19.6', /removed/, /nothing took its place/],
  ['hubble: {ui: {backend: {livenessProbe: {enabled: true}}}}', '1.20.0', /removed after 1\.19\.6/, /Remove it/],
])('%s is said to be removed in %s', async (yaml, version, message, hint) => {
  const { findings } = await check(yaml, { profile: 'cilium', version });
  expect(findings.filter(({ severity }) => severity === 'error')).toMatchObject([
    { message: expect.stringMatching(message), hint: expect.stringMatching(hint) },
  ]);
});

test.each(plugins)(
  'the charts of $name read each removed key until its version, and its successor then',
  ({ configuration }) => {
    const reads = (version, path) => {
      const [, parent = '', key] = /^(?:(.*)\.)?(.*)$/.exec(path);
      return key in (schemaAt(generatedFacts(configuration.data, version).schema, parent)?.properties ?? {});
    };
    const versions = knownVersions(configuration);
    const untrue = configuration.movedKeys.filter(({ from, to, since }) => {
      const [before, after] = [
        versions.findLast((each) => !atLeast(each, since)),
        versions.filter((each) => atLeast(each, since)),
      ];
      return (
        (before && !reads(before, from)) || after.some((each) => reads(each, from)) || (to && !reads(after[0], to))
      );
    });
    expect(untrue).toEqual([]);
  },
);
