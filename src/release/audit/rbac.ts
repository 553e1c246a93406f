import { listAt, mappingsAt, textAt } from '../../common/data.ts';
import type { Grant, KubeObject, Values } from '../../model/index.ts';

const ESCALATING = ['bind', 'escalate', 'impersonate'];
const EVERYTHING = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };

const listed = (rule: Values, field: string): string[] => listAt(rule, field).map(String);
const distinct = (words: string[]): string[] => [...new Set(words)];
const covers = (rule: Values, field: string, word: string): boolean =>
  listed(rule, field).some((each) => each === '*' || each === word);

function describeRule(rule: Values): string {
  const groups = listed(rule, 'apiGroups').filter(Boolean);
  const what = [...listed(rule, 'resources'), ...listed(rule, 'nonResourceURLs')].join(',');
  return `${listed(rule, 'verbs').join(',')} on ${what}${groups.length > 0 ? ` in ${groups.join(',')}` : ''}`;
}

function marksOf(rules: Values[]): Pick<Grant, 'wildcards' | 'secrets' | 'escalation'> {
  const onSecrets = rules.filter((rule) => covers(rule, 'apiGroups', '') && covers(rule, 'resources', 'secrets'));
  const onRoles = rules.filter(
    (rule) =>
      ['roles', 'clusterroles', 'users', 'groups', 'serviceaccounts'].some((each) => covers(rule, 'resources', each)) &&
      ['', 'rbac.authorization.k8s.io'].some((each) => covers(rule, 'apiGroups', each)),
  );
  return {
    wildcards: rules
      .filter((rule) =>
        ['apiGroups', 'resources', 'verbs', 'nonResourceURLs'].some((field) => listed(rule, field).includes('*')),
      )
      .map(describeRule),
    secrets: distinct(
      onSecrets.flatMap((rule) =>
        listed(rule, 'verbs').map((verb) => (listed(rule, 'resourceNames').length > 0 ? `${verb} (named)` : verb)),
      ),
    ),
    escalation: ESCALATING.filter((verb) => onRoles.some((rule) => covers(rule, 'verbs', verb))),
  };
}

/** What each binding in the chart grants, and to whom. */
export function grantsIn(objects: readonly KubeObject[], namespace: string): Grant[] {
  const homeOf = ({ metadata }: KubeObject): string => metadata.namespace ?? namespace;
  return objects
    .filter(({ kind }) => kind === 'RoleBinding' || kind === 'ClusterRoleBinding')
    .map((binding) => {
      const [kind, name] = [textAt(binding, 'roleRef', 'kind'), textAt(binding, 'roleRef', 'name')];
      const role = objects.find(
        (each) =>
          each.kind === kind &&
          each.metadata.name === name &&
          (kind === 'ClusterRole' || homeOf(each) === homeOf(binding)),
      );
      const rules = mappingsAt(role, 'rules');
      return {
        role: `${kind}/${name}`,
        subjects: mappingsAt(binding, 'subjects').map((subject) =>
          [subject.kind, subject.namespace, subject.name].filter(Boolean).join('/'),
        ),
        scope: binding.kind === 'RoleBinding' ? homeOf(binding) : 'cluster',
        rules: role && rules.length,
        ...marksOf(!role && name === 'cluster-admin' ? [EVERYTHING] : rules),
      };
    });
}
