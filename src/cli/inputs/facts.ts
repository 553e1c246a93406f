import { canonical, parseAddress, parseRange } from '../../common/cidr.ts';
import { badInput } from '../../common/errors.ts';
import type { ClusterFacts } from '../../model/snapshot.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';
import { parseCount } from './options.ts';

function rangesIn(flag: string, entries: string[], takesAddresses = false): string[] {
  const texts = commaSeparated(entries).map((text) => text.trim());
  return texts.filter(Boolean).map((text) => {
    const range = parseRange(text) ?? (takesAddresses ? parseAddress(text) : undefined);
    if (range) return canonical(range);
    const message = `${flag} ${JSON.stringify(text)} is not an address range.`;
    throw badInput({ rule: 'usage', message, hint: 'Write it as in 10.244.0.0/16, with commas between ranges.' });
  });
}

/** Only the facts that flags give, over any that are `known` from a cluster or a snapshot. */
export function factsFromFlags(
  { podCidr, serviceCidr, nodeCidr, underlayMtu }: Settings,
  known?: ClusterFacts,
): ClusterFacts {
  return {
    // Whoever names the other ranges and not this one describes a cluster that declares none.
    ...(!known && (serviceCidr ?? nodeCidr) && { podCidrs: [] }),
    ...known,
    ...(podCidr && { podCidrs: rangesIn('--pod-cidr', podCidr) }),
    ...(serviceCidr && { serviceCidrs: rangesIn('--service-cidr', serviceCidr) }),
    ...(nodeCidr && { nodeCidrs: rangesIn('--node-cidr', nodeCidr, true) }),
    ...(underlayMtu && { underlayMtu: parseCount('--underlay-mtu', underlayMtu) }),
  };
}

/** The facts of a run that has no cluster: `--cluster FILE`, and the flags over it. */
export async function offlineFacts(settings: Settings): Promise<ClusterFacts> {
  if (!settings.cluster) return factsFromFlags(settings);
  const [{ readSnapshotFile }, { factsOf }] = await Promise.all([
    import('./snapshot.ts'),
    import('../../kube/facts.ts'),
  ]);
  return factsFromFlags(settings, factsOf(readSnapshotFile(settings.cluster)));
}
