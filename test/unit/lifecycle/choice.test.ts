import { expect, test } from 'vitest';
import { NO_OVERRIDES } from '../../../src/plugins/catalogue.ts';
import { chooseChart, chooseName, choosePlugin, chooseProfile } from '../../../src/release/choice.ts';
import { withRemembered } from '../../../src/release/record.ts';
import { builtIn, ownProfile } from '../../support/checking.ts';
import { BUNDLED, chartOf, chosenOf, requestOf, runningOf, stateOf } from './builders.ts';

const REPO = 'https://charts.test';
const upstream = (version) => chartOf('tigera-operator', version);
const bundledRuns = { running: runningOf('calico', BUNDLED, { record: { profile: 'calico-ipip' } }) };
const upstreamRuns = {
  running: runningOf('calico', upstream('v3.31.7'), { source: { ref: 'tigera-operator', repo: REPO } }),
};
const ownRuns = { running: runningOf('generic', chartOf('own', '1.0.0')) };
const fromRepository = { chart: 'tigera-operator', repo: REPO };
const olderOnly = ownProfile({
  '/p.yaml': 'formatVersion: 1\nname: team\nextends: calico\nversions: {served: [v3.31]}',
});

function choose(asked, there = {}, named = undefined) {
  const [request, state] = [requestOf(asked), stateOf(there)];
  const plugin = choosePlugin(request, state, named);
  const { profile } = chooseProfile(request, state, plugin, builtIn);
  const choice = chooseChart(request, state, plugin, profile, named);
  const { release, namespace } = chooseName(request, state, plugin, { profile, chosen: named });
  return {
    chart: [choice.from, choice.ref, choice.version].filter(Boolean).join(' '),
    profile: profile.name,
    name: `${namespace}/${release}`,
  };
}

test.each([
  ['nothing', {}, {}, undefined, { chart: 'bundle', profile: 'calico-vxlan', name: 'tigera-operator/calico' }],
  ['nothing, on k3s', {}, { facts: { platform: 'k3s' } }, undefined, { profile: 'calico-k3s' }],
  ["the bundled chart's minor", { version: 'v3.32' }, {}, undefined, { chart: 'bundle' }],
  ['a range that holds the bundled version', { version: '>=3.31' }, {}, undefined, { chart: 'bundle' }],
  ['another patch', { version: '3.32.2' }, {}, undefined, { chart: 'source tigera-operator v3.32.2' }],
  [
    'V9: a range, upstream',
    { version: '~3.31.0', chart: 'upstream' },
    {},
    undefined,
    { chart: 'source tigera-operator ~3.31.0', profile: 'calico' },
  ],
  [
    'a profile that leaves the bundled version out',
    { profile: olderOnly },
    {},
    undefined,
    { chart: 'source tigera-operator ~v3.31.0' },
  ],
  [
    'V10: a plugin with no bundled chart',
    { profile: 'cilium' },
    {},
    undefined,
    { chart: 'source cilium ~1.19.0 || ~1.20.0', name: 'kube-system/cilium' },
  ],
  ['V10: a repository whose newest is supported', fromRepository, {}, chosenOf(upstream('v3.33.4')), { chart: 'hand' }],
  [
    'V10: a repository whose newest is not',
    { ...fromRepository, profile: olderOnly },
    {},
    chosenOf(upstream('v3.40.0')),
    { chart: 'source tigera-operator ~v3.31.0' },
  ],
  [
    'a chart of unknown name',
    { chart: './own' },
    {},
    chosenOf(chartOf('own', '1.0.0'), { local: '/own' }),
    { profile: 'generic', name: 'kube-system/own' },
  ],
  [
    'nothing, where a release runs',
    {},
    bundledRuns,
    undefined,
    { chart: 'revision', profile: 'calico-ipip', name: 'net/net' },
  ],
  ['install with the bundled chart again', { chart: 'bundled' }, bundledRuns, undefined, { chart: 'revision' }],
  [
    'upgrade to the newest bundled chart',
    { chart: 'bundled', mode: 'upgrade' },
    bundledRuns,
    undefined,
    { chart: 'bundle' },
  ],
  [
    "upstream's chart in place of the bundled one",
    { chart: 'upstream' },
    bundledRuns,
    undefined,
    { chart: 'source tigera-operator v3.32.1' },
  ],
  [
    "the bundled version, where upstream's chart runs",
    { version: 'v3.32.1' },
    upstreamRuns,
    undefined,
    { chart: 'source tigera-operator v3.32.1' },
  ],
  ['a range that the running version meets', { version: '3.31.x' }, upstreamRuns, undefined, { chart: 'revision' }],
  [
    'the same repository, which has moved on',
    fromRepository,
    upstreamRuns,
    chosenOf(upstream('v3.33.0')),
    { chart: 'source tigera-operator v3.31.7' },
  ],
  [
    'another plugin than the one that runs',
    { profile: 'flannel' },
    bundledRuns,
    undefined,
    { name: 'kube-flannel/flannel' },
  ],
])('%s', (_, asked, there, named, expected) => {
  expect(choose(asked, there, named)).toMatchObject(expected);
});

test.each([
  ['a version that the bundled chart lacks', { chart: 'bundled', version: 'v3.31' }, {}, undefined, /no bundled chart/],
  [
    'a version that a local chart is not',
    { chart: './c', version: 'v3.31' },
    {},
    chosenOf(upstream('v3.32.1'), { local: '/c' }),
    /carries v3.32.1/,
  ],
  [
    'a profile of another plugin',
    { chart: './c', profile: 'cilium' },
    {},
    chosenOf(upstream('v3.32.1')),
    /is for Cilium/,
  ],
  ['another version of a chart from a file', { version: '2.0.0' }, ownRuns, undefined, /came from a file/],
])('refuses %s', (_, asked, there, named, message) => {
  expect(() => choose(asked, there, named)).toThrow(message);
});

test.each([
  ['v3.40.2', true, ['version-not-served', 'overlaps-nodes']],
  ['v3.41.0', false, ['overlaps-nodes']],
])('V6: what a release on v3.40.0 remembers holds for %s', (version, allowPreview, rules) => {
  const waivers = ['version-not-served', 'overlaps-nodes'].map((rule) => ({ rule, reason: 'r' }));
  const running = runningOf('calico', upstream('v3.40.0'), { record: { waivers, preview: 'v3.40.0' } });
  const policy = withRemembered(NO_OVERRIDES, stateOf({ running }), version);
  expect([policy.allowPreview, policy.waivers.map(({ rule }) => rule)]).toEqual([allowPreview, rules]);
});
