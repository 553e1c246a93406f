import { parseAllDocuments } from 'yaml';

/** Objects as an independent YAML 1.1 reader sees them, Lists unwrapped. */
export function objectsIn(text) {
  const options = { version: '1.1', uniqueKeys: false } as const;
  const values = parseAllDocuments(text, options).map((document) => {
    if (document.errors.length > 0) throw new Error(`${document.errors[0].message}\n${text}`);
    return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: -1 })));
  });
  const unwrap = (value) => (value?.kind === 'List' ? value.items.flatMap(unwrap) : (value ?? []));
  return values.flatMap(unwrap);
}

export function podSpec(object) {
  if (object.kind === 'Pod') return object.spec;
  return (object.spec?.jobTemplate?.spec ?? object.spec ?? object).template?.spec;
}

const BOOTSTRAP_TAINTS = [
  'node.kubernetes.io/not-ready:NoSchedule',
  'node.kubernetes.io/not-ready:NoExecute',
  'node.kubernetes.io/network-unavailable:NoSchedule',
  'node-role.kubernetes.io/control-plane:NoSchedule',
  'node-role.kubernetes.io/master:NoSchedule',
  'node-role.kubernetes.io/etcd:NoExecute',
  'node.cloudprovider.kubernetes.io/uninitialized:NoSchedule',
  'CriticalAddonsOnly:NoExecute',
];

export function toleratesTaint(spec, taint) {
  const [key, effect] = taint.split(':');
  return (spec.tolerations ?? []).some(
    (each) => (!each.key || each.key === key) && (!each.effect || each.effect === effect),
  );
}

/** Whether a pod can start on a node that has no network yet. */
export function canBootstrap(object) {
  const spec = podSpec(object);
  return spec.hostNetwork === true && BOOTSTRAP_TAINTS.every((taint) => toleratesTaint(spec, taint));
}

export function withoutPatchedFields(object) {
  const copy = structuredClone(object);
  for (const field of ['hostNetwork', 'tolerations', 'dnsPolicy']) delete podSpec(copy)?.[field];
  return copy;
}

/** A Deployment named `op` whose pod spec is these block-style lines. */
export function deployment(podLines = 'containers: [{name: c, image: i}]', name = 'op') {
  const head = `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: ${name}\nspec:\n  template:\n    spec:\n`;
  return `${head}${podLines.replace(/^(?=.)/gm, '      ')}\n`;
}
