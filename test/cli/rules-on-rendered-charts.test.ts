// One checking path: what `validate` says of some values, `post-render` must say of the chart that Helm renders from them.

import { readdirSync, readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { checkRendered } from '../../src/checks/rendered.ts';
import { factsFromFlags } from '../../src/cli/inputs/facts.ts';
import { readObjects } from '../../src/manifests/stream.ts';
import { pluginNamed } from '../../src/plugins/registry.ts';
import { check, profileNamed, reported } from '../support/checking.ts';
import { helmPath, needsShared, sharedFolder, upstreamChart } from '../support/index.ts';

const UPSTREAM = { calico: 'tigera-operator', 'calico-manifest': 'calico' };
/** The chart drops these keys, or Helm the earlier duplicate, so nothing of them is rendered. */
const INVISIBLE = /^reject-(duplicate-key|key-(depth|typo|from-later-version)|moved-key|flannel-key-case)\./;

const errorsIn = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'error').map(({ rule, path }) => `${rule} ${path}`);

function sample(name) {
  const yaml = readFileSync(join(sharedFolder, 'cases', name), 'utf8');
  const flag = (key) => new RegExp(`^# args:.*--${key} (\\S+)`, 'm').exec(yaml)?.[1];
  const list = (key) => flag(key) && [flag(key)];
  const facts = factsFromFlags({
    podCidr: list('pod-cidr'),
    serviceCidr: list('service-cidr'),
    nodeCidr: list('node-cidr'),
    underlayMtu: flag('underlay-mtu'),
  });
  return { name, yaml, facts, profile: flag('profile'), version: flag('version') };
}

const own = (profile, version, yaml, facts = {}) => ({ name: yaml, yaml, profile, version, facts });
const samples = needsShared() ? readdirSync(join(sharedFolder, 'cases')).filter((name) => !INVISIBLE.test(name)) : [];
const cases = [
  ...samples.map(sample),
  own('calico', 'v3.29.7', 'kubeletVolumePluginPath: relative'),
  own('flannel', 'v0.28.9', 'flannel: {backend: wireguard, tunnelMode: auto}'),
  own('flannel', 'v0.28.9', 'flannel: {args: [--iface=eth1], mtu: 9000}', { underlayMtu: 1500 }),
  own('flannel', 'v0.28.9', 'podCidr: ""\npodCidrv6: fd00::/56'),
  own('cilium', '1.20.0', 'eni: {enabled: true}', { nodeCidrs: ['10.0.1.0/24'] }),
  own('cilium', '1.19.6', 'autoDirectNodeRoutes: true\nk8sServiceHost: api.test'),
  own(
    'cilium-kube-proxy-free',
    '1.20.0',
    'kubeProxyReplacement: true\nk8sServiceHostRef: {name: a, key: b}\nk8sServicePort: 6443',
  ),
  own(
    'calico-manifest',
    'v3.32.1',
    'datastore: kubernetes\nnetwork: calico\nnode: {env: [{name: CALICO_IPV4POOL_CIDR, value: 10.1.1.0/16}]}',
  ),
].flatMap((each) => {
  const { plugin } = profileNamed(each.profile);
  const chart = upstreamChart(`${UPSTREAM[plugin] ?? plugin}-${each.version}`);
  return chart ? [{ ...each, chart, plugin }] : [];
});

describe.runIf(cases.length > 0)("upstream's chart", () => {
  test.each(cases)(
    'renders $name to objects with the same errors',
    async ({ yaml, chart, plugin, profile, version, facts }) => {
      const expected = errorsIn(await check(yaml, { profile, version, facts, noProfileDefaults: true }));
      const helm = await execa(helmPath(4), ['template', 'test', chart, '--kube-version', '1.34.0', '-f', '-'], {
        input: yaml,
        reject: false,
        env: { KUBECONFIG: devNull },
      });
      // The chart may refuse by itself, but only what we refuse too.
      if (helm.failed) return expect(expected, helm.stderr).not.toEqual([]);
      const criteria = { plugin: pluginNamed(plugin), profile: profileNamed(profile), version, facts };
      expect(errorsIn(reported(checkRendered(criteria, readObjects(helm.stdout))))).toEqual(expected);
    },
  );
});
