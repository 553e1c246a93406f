import { canonical, parseAddress, parseRange } from '../../common/cidr.ts';
import { badInput } from '../../common/errors.ts';
import type { ClusterFacts } from '../../model/index.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';
import { badSetting, countIn } from './options.ts';

function rangesIn(settings: Settings, name: 'podCidr' | 'serviceCidr' | 'nodeCidr'): string[] {
  const texts = commaSeparated(settings[name] ?? []).map((text) => text.trim());
  return texts.filter(Boolean).map((text) => {
    const range = parseRange(text) ?? (name === 'nodeCidr' ? parseAddress(text) : undefined);
    if (range) return canonical(range);
    throw badSetting(settings, name, text, 'is not a CIDR', 'Write it as in 10.244.0.0/16, with commas between CIDRs.');
  });
}

/** Only the facts that flags give, over any that are `known` from a cluster or a snapshot. */
export function factsFromFlags(settings: Settings, known?: ClusterFacts): ClusterFacts {
  const { podCidr, serviceCidr, nodeCidr, underlayMtu } = settings;
  return {
    // Whoever names the other CIDRs and not this one describes a cluster that declares none.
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

/** Facts from a program. Rules pass over a CIDR that they cannot read, which would look like a pass. */
export function checkedFacts(facts: ClusterFacts): ClusterFacts {
  const refuse = (name: string, value: unknown, what: string, hint: string): never => {
    throw badInput({
      rule: 'usage',
      message: `facts.${name} holds ${JSON.stringify(value)}, which is not ${what}.`,
      hint,
    });
  };
  for (const name of ['podCidrs', 'serviceCidrs', 'nodeCidrs'] as const) {
    const [ranges, hint] = [facts[name] ?? [], "Give one CIDR in each entry, as in ['10.96.0.0/12', 'fd00::/108']."];
    if (!Array.isArray(ranges)) refuse(name, ranges, 'a list', hint);
    for (const text of ranges) {
      const isRange = typeof text === 'string' && (parseRange(text) ?? (name === 'nodeCidrs' && parseAddress(text)));
      if (!isRange) refuse(name, text, 'a CIDR', hint);
    }
  }
  const { underlayMtu = 1 } = facts;
  if (!Number.isInteger(underlayMtu) || underlayMtu < 1)
    refuse('underlayMtu', underlayMtu, 'a whole number above 0', 'Give a number such as 1500.');
  return facts;
}
