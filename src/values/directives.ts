import { badInput } from '../common/errors.ts';
import type { Waiver } from '../model/index.ts';
import { sourcesOf, type ValuesLayer } from './layers.ts';

/** What values files say about themselves in `# cnistrap:` comments. */
export interface Directives {
  profile?: { name: string; file: string };
  version?: { text: string; source: string };
  waivers: Waiver[];
}

const COMMENT = /^[ \t]*#[ \t]*cnistrap:(.*)$/gm;
const HINT = 'Write `# cnistrap: profile=NAME version=VERSION` or `# cnistrap: waive RULE=REASON`.';

/** `rule=reason`, or `rule@path=reason` for one place only. */
export function parseWaiver(text: string): Waiver | undefined {
  const [, rule, path, reason] = /^([a-z][a-z\d-]*)(?:@([^=\s]+))?\s*=(.*)$/s.exec(text.trim()) ?? [];
  return rule && reason?.trim() ? { rule, reason: reason.trim(), ...(path && { path }) } : undefined;
}

function follow(directives: Directives, text: string, file: string): boolean {
  if (/^waive\s/.test(text)) {
    const waiver = parseWaiver(text.slice('waive'.length));
    if (waiver) directives.waivers.push(waiver);
    return waiver !== undefined;
  }
  const rest = text.replace(/(profile|version)=(?:"([^"]+)"|([^\s,]+))[\s,]*/g, (_, key, inQuotes, bare) => {
    if (key === 'profile') directives.profile = { name: inQuotes ?? bare, file };
    else directives.version = { text: inQuotes ?? bare, source: `a comment in ${file}` };
    return '';
  });
  return rest === '';
}

/** Of several files, the last to name a profile or version wins, as with values. */
export function directivesIn(layers: readonly ValuesLayer[]): Directives {
  const directives: Directives = { waivers: [] };
  for (const source of new Set(layers.flatMap(sourcesOf))) {
    for (const { index, 1: text = '' } of source.text.matchAll(COMMENT)) {
      const inValue = source.entries.some(({ scalar }) => scalar && scalar[0] < index && index < scalar[1]);
      if (inValue || follow(directives, text.trim(), source.file)) continue;
      const message = 'This cnistrap comment cannot be read.';
      throw badInput({ rule: 'comment-syntax', message, hint: HINT, ...source.position(index) });
    }
  }
  return directives;
}
