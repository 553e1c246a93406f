import { canonical, parseAddress, parseRange } from '../../common/cidr.ts';
import type { ClusterFacts } from '../../model/index.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';
import { badSetting, countIn } from './options.ts';

function rangesIn(settings: Settings, name: 'podCidr' | 'serviceCidr' | 'nodeCidr'): string[] {
  const texts = commaSeparated(settings[name] ?? []).map((text) => text.trim());
  return texts.filter(Boolean).map((text) => {
    const range = parseRange(text) ?? (name === 'nodeCidr' ? parseAddress(text) : undefined);
    if (range) return canonical(range);
    throw badSetting(
      settings,
      name,
      text,
      'is not an address range',
      'Write it as in 10.244.0.0/16, with commas between ranges.',
    );
  });
}

/** Only the facts that flags give, over any that are `known` from a cluster or a snapshot. */
export function factsFromFlags(settings: Settings, known?: ClusterFacts): ClusterFacts {
  const { podCidr, serviceCidr, nodeCidr, underlayMtu } = settings;
  return {
    // Whoever names the other ranges and not this one describes a cluster that declares none.
    ...(!known && (serviceCidr ?? nodeCidr) && { podCidrs: [] }),
    ...known,
    ...(podCidr && { podCidrs: rangesIn(settings, 'podCidr') }),
    ...(serviceCidr && { serviceCidrs: rangesIn(settings, 'serviceCidr') }),
    ...(nodeCidr && { nodeCidrs: rangesIn(settings, 'nodeCidr') }),
    ...(underlayMtu && { underlayMtu: countIn(settings, 'underlayMtu') }),
  };
}

/** The facts of a run that has no cluster: `--cluster FILE`, and the flags over it. */
export async function offlineFacts(settings: Settings): Promise<ClusterFacts> {
  if (!settings.cluster) return factsFromFlags(settings);
  return factsFromFlags(settings, (await import('./snapshot.ts')).offlineCluster(settings).facts);
}
