import { RIGHTS_HINT } from '../../common/errors.ts';
import { someOf } from '../../common/text.ts';
import { Kinds } from '../../manifests/kinds.ts';
import { groupOf } from '../../manifests/objects.ts';
import type { Access, Cluster } from '../../model/cluster.ts';
import type { Finding } from '../../model/findings.ts';
import type { ObjectRef } from '../../model/objects.ts';
import { RECORD } from '../../release/record.ts';
import { inBatches } from '../../workflows/api.ts';
import { LEASE } from '../../workflows/release/lease.ts';
import type { ProposedChange } from './change.ts';

function describe({ verb, group, resource, namespace }: Access): string {
  return `${verb} ${resource}${group ? `.${group}` : ''}${namespace ? ` in ${namespace}` : ''}`;
}

/** The rights that the run needs and the user lacks, all at once and before the first write. */
export async function missingRights(
  cluster: Cluster,
  { entries, crds, namespace, survey }: ProposedChange,
): Promise<Finding[]> {
  if (await cluster.can({ verb: '*', group: '*', resource: '*' })) return [];
  const hasNamespace = survey.snapshot.namespaces.some(({ metadata }) => metadata.name === namespace);
  const needs: [Omit<ObjectRef, 'name'>, string[]][] = [
    [LEASE, ['create', 'patch', 'delete']],
    [RECORD, ['create', 'patch']],
    [{ ...Kinds.secret, namespace }, ['create', 'update']],
    [Kinds.namespace, hasNamespace ? [] : ['create']],
    [Kinds.crd, crds.length > 0 ? ['create', 'patch'] : []],
    [Kinds.node, ['watch']],
    ...entries.map(({ ref, live, wanted }): [ObjectRef, string[]] => [
      ref,
      [wanted ? (live ? 'patch' : 'create') : 'delete'],
    ]),
  ];

  const accesses = new Map<string, Access>();
  for (const [type, verbs] of needs) {
    const served = await cluster.resource(type);
    for (const verb of served ? verbs : []) {
      const access = {
        verb,
        group: groupOf(type),
        resource: served?.plural ?? '',
        namespace: served?.namespaced ? type.namespace : undefined,
      };
      accesses.set(describe(access), access);
    }
  }
  const missing = (
    await inBatches([...accesses], async ([name, access]) => ((await cluster.can(access)) ? [] : name))
  ).flat();
  if (missing.length === 0) return [];

  return [
    {
      rule: 'missing-rights',
      severity: 'error',
      message: `Missing rights: this user may not ${someOf(missing, 12)}.`,
      hint: RIGHTS_HINT,
    },
  ];
}
