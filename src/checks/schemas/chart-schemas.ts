import { Ajv, type ErrorObject } from 'ajv';
import { dig, isMapping, mappingsAt, textAt } from '../../common/data.ts';
import { formatPath } from '../../common/paths.ts';
import { nearest } from '../../common/text.ts';
import { groupOf, idOf } from '../../manifests/objects.ts';
import type { Finding, Verdict } from '../../model/findings.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Plugin } from '../../model/plugin.ts';
import type { Profile } from '../../model/profile.ts';
import type { PathStep, Values } from '../../model/values.ts';
import { overDefaults } from '../../values/layers.ts';
import { applyWaivers, type RuleOptions } from '../policy.ts';

export interface ResourceCheck {
  plugin: Plugin;
  objects: readonly KubeObject[];
  crds: readonly KubeObject[];
  /** For their waivers. */
  profile?: Profile;
  rules?: RuleOptions;
}

// Left to the API server: `format`, CEL rules, and `pattern`, which is Go's dialect.
const KEYWORDS = ['type', 'enum', 'minimum', 'maximum', 'minItems', 'maxItems', 'minLength', 'maxLength'];

function schemaFor(object: KubeObject, crds: readonly KubeObject[]): unknown {
  const crd = crds.find(
    ({ spec }) => dig(spec, 'group') === groupOf(object) && dig(spec, 'names', 'kind') === object.kind,
  );
  const version = mappingsAt(crd, 'spec', 'versions').find(({ name }) => object.apiVersion.endsWith(`/${name}`));
  return dig(version, 'schema', 'openAPIV3Schema', 'properties', 'spec');
}

/**
 * The part of a CRD's schema that some values reach, as JSON Schema. Compiling all of a large CRD takes seconds, and an
 * object uses a hundredth of it. The API server drops unknown fields without a word; here they are errors.
 */
function reachedPart(schema: unknown, samples: unknown[]): Values {
  if (!isMapping(schema) || samples.length === 0) return {};
  const part: Values = Object.fromEntries(KEYWORDS.filter((key) => key in schema).map((key) => [key, schema[key]]));
  if (schema['x-kubernetes-int-or-string']) part.type = ['integer', 'string'];
  if (schema.items) part.items = reachedPart(schema.items, samples.filter(Array.isArray).flat());
  const mappings = samples.filter(isMapping);
  if (isMapping(schema.additionalProperties)) {
    part.additionalProperties = reachedPart(schema.additionalProperties, mappings.flatMap(Object.values));
  }
  if (!isMapping(schema.properties)) return part;
  const { properties, required } = schema;
  const valuesOf = (key: string): unknown[] =>
    mappings.map((each) => dig(each, key)).filter((each) => each !== undefined);
  return {
    additionalProperties: schema['x-kubernetes-preserve-unknown-fields'] === true,
    ...part,
    properties: Object.fromEntries(
      Object.entries(properties).map(([key, child]) => [key, reachedPart(child, valuesOf(key))]),
    ),
    required: (Array.isArray(required) ? required : []).filter((key) => dig(properties, key, 'default') === undefined),
  };
}

function explain({ instancePath, keyword, params, message, parentSchema }: ErrorObject): [PathStep[], string, string] {
  const steps = instancePath.split('/').slice(1);
  const path = steps.map((step) =>
    /^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'),
  );
  if (keyword === 'required') return [[...path, params.missingProperty], 'is missing', 'Set it.'];
  if (keyword === 'enum') return [path, `takes ${params.allowedValues.join(' or ')}`, 'Use one of those.'];
  if (keyword !== 'additionalProperties') return [path, message ?? 'is wrong', 'Correct it.'];
  const meant = nearest(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
  return [
    [...path, params.additionalProperty],
    'is not a field, and would be dropped',
    meant ? `Did you mean ${meant}?` : 'Remove it.',
  ];
}

/** Custom resources against the CRDs that will define them. */
export function checkAgainstCrds({ plugin, objects, crds, profile, rules = {} }: ResourceCheck): Verdict {
  const ajv = new Ajv({
    allErrors: true,
    strict: false,
    verbose: true,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    code: { optimize: false },
  });
  const holders = plugin.configuration.recover(objects)?.holders ?? [];
  const findings: Finding[] = [];
  for (const object of objects) {
    const schema = schemaFor(object, crds);
    if (!textAt(schema, 'type') || object.spec === undefined || object.spec === null) continue;
    const { spec } = overDefaults({}, { spec: object.spec });
    const validate = ajv.compile(reachedPart(schema, [spec]));
    if (validate(spec)) continue;
    const key = holders.find(([, holder]) => holder === object)?.[0];
    for (const [path, what, hint] of (validate.errors ?? []).map(explain)) {
      const message = `By the chart's CRD, ${formatPath(['spec', ...path])} ${what}.`;
      findings.push({
        rule: 'crd-schema',
        severity: 'error',
        message,
        hint,
        path: key && formatPath([key, ...path]),
        object: idOf(object),
      });
    }
  }
  return { findings: applyWaivers(findings, profile, rules), notChecked: [] };
}
