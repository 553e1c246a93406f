// Writes the schemas of the parts of a pod that charts copy from their values, from the Kubernetes client's types:
//   npx tsx scripts/generate-pod-parts.ts
import { readFileSync, writeFileSync } from 'node:fs';
import type { Schema } from '../src/model/index.ts';

const PARTS = {
  affinity: 'V1Affinity',
  dnsConfig: 'V1PodDNSConfig',
  env: 'Array<V1EnvVar>',
  extraVolumeMounts: 'Array<V1VolumeMount>',
  imagePullSecrets: 'Array<V1LocalObjectReference>',
  labels: '{ [key: string]: string; }',
  podSecurityContext: 'V1PodSecurityContext',
  resources: 'V1ResourceRequirements',
  // Charts use this name for a pod's as well as for a container's.
  securityContext: 'V1SecurityContext & V1PodSecurityContext',
  tolerations: 'Array<V1Toleration>',
  topologySpreadConstraints: 'Array<V1TopologySpreadConstraint>',
  updateStrategy: 'V1DaemonSetUpdateStrategy',
};
const SCALARS: Record<string, Schema> = {
  string: { type: 'string' },
  number: { type: 'integer' },
  boolean: { type: 'boolean' },
  IntOrString: { type: ['integer', 'string'] },
};
const QUANTITY: Schema = { type: ['string', 'number'] };

function schemaOf(type: string, key: string): Schema {
  const item = /^Array<(\w+)>$/.exec(type)?.[1];
  if (item) return { type: 'array', items: schemaOf(item, key) };
  if (type.startsWith('{'))
    return { type: 'object', additionalProperties: /^(limits|requests)$/.test(key) ? QUANTITY : SCALARS.string };
  if (key === 'divisor') return QUANTITY;
  if (type in SCALARS) return SCALARS[type] ?? {};
  const fields = type.split(' & ').flatMap((name) => {
    const model = new URL(`../node_modules/@kubernetes/client-node/dist/gen/models/${name}.d.ts`, import.meta.url);
    return [...readFileSync(model, 'utf8').matchAll(/^ {4}'(\w+)'(\??): (\{[^}]*\}|[^;]+);/gm)];
  });
  const required = fields.flatMap(([, name = '', optional]) => (optional ? [] : name));
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(([, name = '', , its = '']) => [name, schemaOf(its, name)])),
    additionalProperties: false,
    ...(required.length > 0 && { required }),
  };
}

const entries = Object.entries(PARTS).map(([key, type]) => `"${key}": ${JSON.stringify(schemaOf(type, key))}`);
writeFileSync(new URL('../src/kube/data/pod-parts.json', import.meta.url), `{\n${entries.join(',\n')}\n}\n`);
