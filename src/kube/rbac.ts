import { listAt, mappingsAt, textAt } from '../common/data.ts';
import { findObject } from '../manifests/objects.ts';
import { podSpecOf } from '../manifests/workloads.ts';
import type { KubeObject } from '../model/index.ts';

function isBoundTo(binding: KubeObject, account: string, namespace: string): boolean {
  return mappingsAt(binding, 'subjects').some(
    (subject) =>
      subject.kind === 'ServiceAccount' && subject.name === account && (subject.namespace ?? namespace) === namespace,
  );
}

/** A verb on a resource. A role that is not among the objects stands for itself, as the resource `role NAME`. */
export interface Right {
  verb: string;
  group: string;
  resource: string;
  /** Absent for the whole cluster. */
  namespace?: string;
}

/** What the bindings among some objects grant to a workload's pods. `home` is the namespace of those that name none. */
export function rightsOf(workload: KubeObject, objects: readonly KubeObject[], home: string): Right[] {
  const namespaceOf = ({ metadata }: KubeObject): string => metadata.namespace || home;
  const account = podSpecOf(workload)?.serviceAccountName || 'default';
  const bindings = objects.filter(
    (each) => /^(Cluster)?RoleBinding$/.test(each.kind) && isBoundTo(each, account, namespaceOf(workload)),
  );
  return bindings.flatMap((binding) => {
    const [kind = '', name = ''] = ['kind', 'name'].map((key) => textAt(binding, 'roleRef', key));
    const namespace = binding.kind === 'RoleBinding' ? namespaceOf(binding) : undefined;
    const role = findObject(
      objects.filter((each) => kind === 'ClusterRole' || namespaceOf(each) === namespace),
      kind,
      name,
    );
    if (!role) return { verb: '*', group: '*', resource: name === 'cluster-admin' ? '*' : `role ${name}`, namespace };
    return mappingsAt(role, 'rules').flatMap((rule) => {
      const [verbs = [], groups = [], resources = []] = ['verbs', 'apiGroups', 'resources'].map((key) =>
        listAt(rule, key).map(String),
      );
      return verbs.flatMap((verb) =>
        groups.flatMap((group) => resources.map((resource) => ({ verb, group, resource, namespace }))),
      );
    });
  });
}

export function grants(rights: readonly Right[], wanted: Right): boolean {
  const fits = (right: Right, key: 'verb' | 'group' | 'resource'): boolean =>
    right[key] === '*' || right[key] === wanted[key];
  return rights.some(
    (right) =>
      fits(right, 'verb') &&
      fits(right, 'group') &&
      fits(right, 'resource') &&
      (right.namespace ?? wanted.namespace) === wanted.namespace,
  );
}
