import { run } from '../../common/advice.ts';
import { groupBy } from '../../common/collections.ts';
import type { Announcement, Hint } from '../../model/index.ts';

export const BURST = 60;

/** One node as its collectors found it, beside what the cluster says of it. */
export interface NodeReport {
  name: string;
  /** Each line starts with its key. Empty where nothing could be read. */
  text: string;
  announced: Partial<Record<'IPv4' | 'IPv6', Announcement>>;
  agent?: { namespace: string; name: string; isUnready: boolean };
}

/** All that was collected after a failure. */
export interface Trace {
  nodes: NodeReport[];
  /** The index of the attempt that was sent again under the counters, and what its sender reported. */
  followed?: number;
  sender: string;
  /** The policies that select either end of that attempt, and the chains in which the plugin enforces them. */
  policies: string[];
  chains?: string;
  /** A pattern for all the chains that kube-proxy and the plugins write. */
  managedChains: string;
}

/** The rest of each line that starts with these words. */
export function linesAfter({ text }: Pick<NodeReport, 'text'>, ...words: string[]): string[] {
  const start = `${words.join(' ')} `;
  return text.split('\n').flatMap((line) => (line.startsWith(start) ? line.slice(start.length).trim() : []));
}

export function wordAfter(line: string | undefined, key: string): string | undefined {
  const words = line?.split(/\s+/) ?? [];
  return words.includes(key) ? words[words.indexOf(key) + 1] : undefined;
}

/** The burst and its repeats take up to this many ticks. The rest are quiet. */
const BURST_TICKS = 3;

/** By how much each counter rose in the burst's ticks beyond `allowance`, which is given its rises in the quiet ones. */
function excesses(node: NodeReport, allowance: (quiet: number[]) => number): [string, number][] {
  const ticks = linesAfter(node, 'tick').length;
  const rises = linesAfter(node, 'rise').map((line) => /^\d+ (\d+) (.*)/.exec(line) ?? []);
  return [...groupBy(rises, ([, , key = '']) => key)].map(([key, each]) => {
    const still: number[] = Array(Math.max(0, ticks - each.length)).fill(0);
    const series = [...still, ...each.map(([, rise]) => Number(rise))].sort((a, b) => a - b);
    const usual = allowance(series.slice(0, Math.max(1, series.length - BURST_TICKS)));
    return [key, series.slice(-BURST_TICKS).reduce((sum, rise) => sum + Math.max(0, rise - usual), 0)];
  });
}

/** The counters in which the burst stands out, the clearest first. */
export function risen(node: NodeReport): Set<string> {
  const clear = excesses(node, (quiet) => 2 * (quiet[Math.floor(quiet.length / 2)] ?? 0))
    .filter(([, excess]) => excess >= BURST / 2)
    .sort((a, b) => b[1] - a[1]);
  return new Set(clear.map(([key]) => key));
}

/** Whether a counter saw the burst. Undefined where other traffic could hide it. */
export function sawBurst(node: NodeReport, counter: string): boolean | undefined {
  if (risen(node).has(counter)) return true;
  // Less than a whole burst over the quietest tick is the probes' own traffic, in ticks of uneven length.
  const isRestless = excesses(node, ([least = 0]) => least).some(([key, excess]) => key === counter && excess >= BURST);
  return isRestless || linesAfter(node, 'tick').length === 0 ? undefined : false;
}

export function restartOn({ agent, name }: NodeReport): Hint {
  return agent ? run('kubectl', '-n', agent.namespace, 'delete', 'pod', agent.name) : `delete its pod on ${name}`;
}

/** The words of each risen counter of one kind. */
export function risenOf(node: NodeReport, kind: string): string[][] {
  return [...risen(node)].map((key) => key.split(' ')).flatMap(([first, ...words]) => (first === kind ? [words] : []));
}

/** Each is `program table verb chain …` or `nft family table chain …`. nft lists those of iptables-nft again, and less well. */
export function risenRules(node: NodeReport, kind: 'rule' | 'rewrite'): string[][] {
  const all = risenOf(node, kind);
  const isListed = (table?: string, chain?: string): boolean =>
    all.some((words) => words[0] !== 'nft' && words[1] === table && words[3] === chain);
  return all.filter(([program, , table, chain]) => program !== 'nft' || !isListed(table, chain));
}
