export type Selector = (labels: Record<string, string>) => boolean;

const LABEL = String.raw`[\w./-]{1,512}`;
const TEXT = `(?:"[^"]*"|'[^']*')`;
const DEEPEST = 100;

const COMPARISONS: Record<string, (value: string | undefined, texts: string[]) => boolean> = {
  '==': (value, [text]) => value === text,
  '!=': (value, [text]) => value !== text,
  contains: (value, [text = '']) => value?.includes(text) ?? false,
  startswith: (value, [text = '']) => value?.startsWith(text) ?? false,
  endswith: (value, [text = '']) => value?.endsWith(text) ?? false,
  in: (value, texts) => value !== undefined && texts.includes(value),
  notin: (value, texts) => value === undefined || !texts.includes(value),
};

/** A selector in Calico's own language; undefined if the text is not one. */
export function parseSelector(source: string): Selector | undefined {
  let rest = source.replace(/^[ \t]+/, '');
  const take = (pattern: string): (string | undefined)[] | undefined => {
    const match = new RegExp(`^(?:${pattern})[ \\t]*`).exec(rest);
    if (match) rest = rest.slice(match[0].length);
    return match?.slice(1);
  };
  const term = (depth: number): Selector | undefined => {
    if (depth > DEEPEST) return undefined;
    if (take('!(?!=)')) {
      const inner = term(depth + 1);
      return inner && ((labels) => !inner(labels));
    }
    if (take('\\(')) {
      const inner = joined('||', depth + 1);
      return take('\\)') && inner;
    }
    if (take('(?:all|global)\\([ \\t]*\\)')) return () => true;
    const [present] = take(`has\\([ \\t]*(${LABEL})[ \\t]*\\)`) ?? [];
    if (present) return (labels) => Object.hasOwn(labels, present);
    const [label, operator, operand = ''] =
      take(`(${LABEL})[ \\t]*(==|!=|(?<=\\s)(?:contains|(?:starts|ends)[ \\t]*with))[ \\t]*(${TEXT})`) ??
      take(
        `(${LABEL})[ \\t]+((?:not[ \\t]*)?in)[ \\t]*\\{[ \\t]*((?:${TEXT}[ \\t]*,[ \\t]*)*(?:${TEXT}[ \\t]*)?)\\}`,
      ) ??
      [];
    const compare = COMPARISONS[operator?.replace(/\s/g, '') ?? ''];
    const texts = (operand.match(new RegExp(TEXT, 'g')) ?? []).map((text) => text.slice(1, -1));
    return label && compare
      ? (labels) => compare(Object.hasOwn(labels, label) ? labels[label] : undefined, texts)
      : undefined;
  };
  const joined = (operator: '||' | '&&', depth: number): Selector | undefined => {
    const parts: Selector[] = [];
    do {
      const part = operator === '||' ? joined('&&', depth) : term(depth);
      if (!part) return undefined;
      parts.push(part);
    } while (take(operator.replaceAll('|', '\\|')));
    return (labels) => parts[operator === '||' ? 'some' : 'every']((part) => part(labels));
  };
  const selector = rest === '' ? (): boolean => true : joined('||', 0);
  return rest === '' ? selector : undefined;
}

const SLIPS: [RegExp, string][] = [
  [/\n/, 'Write it on one line, with no line break at its end: use >- where you have | or >.'],
  [/\s(and|or)\s|^not\s/i, 'Write && for and, || for or, and ! for not.'],
  [/(?<![=!])=(?!=)/, 'Compare with ==, and put quotes around the value, as in zone == "east".'],
  [/\bin\s*[([]/, 'Put a set in braces, as in zone in {"east", "west"}.'],
  [/[=!]=\s*[^\s"]/, 'Put quotes around the value, as in zone == "east".'],
];

/** How to fix text that is no selector. */
export function selectorHint(source: string): string {
  const outsideQuotes = source.replace(new RegExp(TEXT, 'g'), '""');
  return SLIPS.find(([slip]) => slip.test(outsideQuotes))?.[1] ?? 'Write it as in zone == "east", has(zone) or all().';
}
