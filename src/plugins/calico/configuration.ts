import { checkImageVersion } from '../../checks/network/image.ts';
import { rangesToTake } from '../../checks/network/pod-ranges.ts';
import { checkPodSettings } from '../../checks/network/pod-settings.ts';
import { dig } from '../../common/data.ts';
import type { Configuration, Outcomes, RuleInput } from '../../model/configuration.ts';
import { byVersion } from '../../profiles/shapes/build.ts';
import { checkComponents } from './component-rules.ts';
import { fallbackPool } from './effective.ts';
import { checkNetwork } from './network-rules.ts';
import { checkPlatform } from './platform-rules.ts';
import { checkPools } from './pool-rules.ts';
import { recover } from './recover.ts';
import { ENDPOINT, POOLS, rangesOf, setupOf } from './setup.ts';
import { chartDefaults, movedKeys, valuesShape } from './values-shape.ts';
import { lines, OPERATOR_VERSIONS } from './versions.ts';

function* rules(subject: RuleInput): Outcomes {
  const { values, version } = subject;
  const { global: _shared, ...own } = values;
  yield* checkImageVersion(
    'tigeraOperator.version',
    dig(values, 'tigeraOperator', 'version'),
    OPERATOR_VERSIONS.get(version) ?? '',
  );
  yield* checkPodSettings(own);
  const setup = setupOf(subject);
  if (!setup) {
    const message =
      'Without an Installation the operator sets up no network, and an upgrade removes the one that runs.';
    const hint = 'Set it to true, unless the Installation is managed elsewhere.';
    yield { rule: 'installation-disabled', severity: 'warning', path: 'installation.enabled', message, hint };
    return;
  }
  yield* checkPools(setup);
  yield* checkNetwork(setup);
  yield* checkPlatform(setup);
  yield* checkComponents(setup);
}

export const configuration: Configuration = {
  lines,
  movedKeys,
  shape: byVersion(valuesShape),
  chartDefaults,
  rules,
  recover,
  effective: (subject) => ({ ...subject.values, installation: setupOf(subject)?.spec ?? subject.values.installation }),
  podRanges(subject) {
    const setup = setupOf(subject);
    return setup ? rangesOf(setup) : [];
  },
  takePodRanges(subject, given, profile) {
    const hasWork = subject.facts.podCidrs?.length || profile.poolDefaults || profile.defaultPodCidrs;
    const isOpen = dig(given, 'installation', 'calicoNetwork', 'ipPools') === undefined;
    const spec = hasWork && isOpen ? setupOf(subject)?.spec : undefined;
    if (spec?.cni.ipam.type !== 'Calico') return [];
    const { cidr: fallback, ...ofProvider } = fallbackPool(spec.kubernetesProvider);
    // The operator's own pool would lack the profile's settings.
    const { what, cidrs } = rangesToTake(subject.facts, profile, profile.poolDefaults && [fallback]);
    const value = cidrs.map((cidr) => ({ cidr, ...ofProvider, ...profile.poolDefaults }));
    return value.length > 0 ? [{ what, path: POOLS, value }] : [];
  },
  apiEndpointKeys: (values) =>
    dig(values, 'installation', 'calicoNetwork', 'bpfNetworkBootstrap') === 'Enabled' ? undefined : ENDPOINT,
};
