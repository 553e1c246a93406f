import { atLeast } from '../../common/versions.ts';
import type { MovedKey } from '../../model/configuration.ts';
import type { Shape } from '../../model/shape.ts';
import type { Values } from '../../model/values.ts';
import { each, fields, type Keys, mapOf, oneOf } from '../../profiles/shapes/build.ts';
import { podShapes } from '../../profiles/shapes/pods.ts';
import { felixKeys } from './felix-shape.ts';
import { installationKeys } from './installation-shape.ts';
import { hasChange, OPERATOR_VERSIONS } from './versions.ts';
import { overrides, replicatedPod } from './workload-shapes.ts';

export const movedKeys: MovedKey[] = [
  { from: 'kubeletVolumePluginPath', to: 'installation.kubeletVolumePluginPath', since: 'v3.31.0' },
];

/** A block that becomes a custom resource: all but `enabled` is its spec. */
function resource(spec: Keys): Shape {
  return fields({ enabled: 'boolean', ...spec });
}

function apiServerKeys(version: string): Keys {
  const since = (first: string): boolean => atLeast(version, first);
  const logging = fields({ logSeverity: oneOf('Fatal', 'Error', 'Warn', 'Info', 'Debug', 'Trace') });
  return {
    apiServerDeployment: overrides(version, {
      containers: ['calico-apiserver', 'tigera-queryserver', 'calico-l7-admission-controller'],
      initContainers: ['calico-apiserver-certs-key-cert-provisioner'],
      ports: since('3.30') ? ['apiserver', 'queryserver', 'l7admctrl'] : undefined,
      pod: { topologySpreadConstraints: podShapes().spread, priorityClassName: since('3.29.3') && 'text' },
    }),
    calicoWebhooksDeployment:
      since('3.32') &&
      overrides(version, {
        containers: ['calico-webhooks'],
        ports: ['calico-webhooks'],
        pod: { hostNetwork: 'boolean' },
      }),
    logging: since('3.30') && fields({ apiServer: logging, queryServer: logging }),
  };
}

function flowLogs(version: string): Keys {
  const deployment = (...containers: string[]): Shape =>
    overrides(version, { containers, hasStrategy: true, pod: { ...replicatedPod(), priorityClassName: 'text' } });
  return {
    goldmane: resource({
      goldmaneDeployment: deployment('goldmane'),
      metricsPort: atLeast(version, '3.32') && 'integer',
    }),
    whisker: resource({ whiskerDeployment: deployment('whisker', 'whisker-backend'), notifications: 'text' }),
  };
}

export function valuesShape(version: string): Shape {
  const since = (first: string): boolean => atLeast(version, first);
  const pod = podShapes();
  const resources = {
    installation: resource(installationKeys(version)),
    apiServer: resource(apiServerKeys(version)),
    ...(since('3.30') && flowLogs(version)),
    defaultFelixConfiguration: resource(felixKeys(version)),
  };
  const keys: Keys = {
    ...resources,
    kubernetesServiceEndpoint: fields({ host: 'text', port: 'amount' }),
    tigeraOperator: fields({ ...each('registry image version', 'text'), env: since('3.32') && pod.env }),
    calicoctl: fields({ image: 'text', tag: 'scalar' }),
    certs: fields({
      node: fields(each('cert key commonName', 'text')),
      typha: fields(each('cert key commonName caBundle', 'text')),
    }),
    ...each('imagePullSecrets nodeSelector additionalLabels podLabels podAnnotations', pod.textMap),
    manageCRDs: since('3.30') && 'boolean',
    kubeletVolumePluginPath: !since('3.31') && 'text',
    resources: pod.resources,
    tolerations: pod.tolerations,
    affinity: pod.affinity,
    priorityClassName: 'text',
    dnsConfig: hasChange(version, '3.29.4', '3.30.1') && pod.dnsConfig,
    dnsPolicy: since('3.32') && pod.dnsPolicy,
    // Helm gives this to every subchart.
    global: mapOf('any'),
    // Read by the bundled chart alone.
    allowPoolRemoval: 'boolean',
  };
  // The templates fail when one of these is null.
  return fields(keys, ...Object.keys(resources), 'kubernetesServiceEndpoint', 'tigeraOperator', 'certs');
}

export function chartDefaults(version: string): Values {
  const movedPath = atLeast(version, '3.31');
  return {
    installation: { enabled: true, ...(movedPath && { kubeletVolumePluginPath: 'None' }) },
    apiServer: { enabled: true },
    ...(atLeast(version, '3.30') && { goldmane: { enabled: true }, whisker: { enabled: true } }),
    defaultFelixConfiguration: { enabled: false },
    kubernetesServiceEndpoint: { host: '', port: '6443' },
    tigeraOperator: { version: OPERATOR_VERSIONS.get(version) },
    certs: {},
    ...(!movedPath && { kubeletVolumePluginPath: '/var/lib/kubelet' }),
  };
}
