import { count, printable } from '../common/text.ts';
import type { Plan, ReleaseChange, Verdict } from '../model/index.ts';
import { planConclusion, planHeading } from './plan.ts';
import { describeNotChecked, placeOf } from './text.ts';

/** GitHub refuses a comment of more than 65,536 characters. */
export const MOST_FINDINGS = 40;
const MOST_DIFF_CHARACTERS = 30_000;
const LONGEST_TEXT = 400;

/** Text that makes no link, mention, tag or table. */
export function markdownText(text: string): string {
  const short = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
  return printable(short).replace(
    /[&<>[\]\\`*_~|#@$!]|:(?=\/\/|\w+:)|(?<=www)\./g,
    (character) => `&#${character.charCodeAt(0)};${character === '@' ? '&#8203;' : ''}`,
  );
}

function code(text: string): string {
  return `<code>${markdownText(text)}</code>`;
}

/** A hint keeps its commands as code. */
function withCommands(text: string): string {
  return text
    .split('`')
    .map((part, index) => (index % 2 === 1 ? code(part) : markdownText(part)))
    .join('');
}

export function folded(summary: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', `<details><summary>${summary}</summary>`, '', ...lines, '', '</details>'] : [];
}

export function markdownFindings({ findings, notChecked }: Verdict): string[] {
  const items = findings.slice(0, MOST_FINDINGS).map((finding) => {
    const { severity, rule, message, hint, waived } = finding;
    const place = placeOf(finding);
    const label = `**${waived === undefined ? severity : `waived ${severity}`}** \`${rule}\`${place ? ` ${code(place)}` : ''}`;
    return `- ${label}: ${markdownText(message)} ${waived === undefined ? withCommands(hint) : markdownText(waived)}`;
  });
  const more = findings.length > MOST_FINDINGS ? [`- and ${findings.length - MOST_FINDINGS} more`] : [];
  const skipped = [
    ...new Set(notChecked.map((each) => `- \`${each.rule}\`: ${markdownText(describeNotChecked(each))}`)),
  ];
  return [
    ...(items.length > 0 ? ['', ...items, ...more] : []),
    ...folded(`Not checked: ${skipped.length}`, skipped.slice(0, MOST_FINDINGS)),
  ];
}

function diffBlock(changes: readonly ReleaseChange[]): string[] {
  const lines = changes.flatMap(({ object, change, diff }) => [
    `@@ ${change} ${object} @@`,
    ...(diff?.split('\n') ?? []),
  ]);
  const text = lines.map(printable).join('\n');
  const shown =
    text.length > MOST_DIFF_CHARACTERS
      ? `${text.slice(0, MOST_DIFF_CHARACTERS)}\n… the rest is in the text output`
      : text;
  const fence = '`'.repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return changes.length > 0 ? [`${fence}diff`, shown, fence] : [];
}

/** A pull request comment: the verdict, the findings, and the diff folded. */
export function formatPlanMarkdown(plan: Plan): string {
  const [title, facts] = planHeading(plan);
  const changes = plan.audit?.changes ?? [];
  const lines = [
    `### ${markdownText(title)}`,
    '',
    `**${markdownText(planConclusion(plan))}**`,
    '',
    ...facts.map((line) => `- ${markdownText(line)}`),
    ...(plan.findings.length > 0 ? ['', '#### Findings'] : []),
    ...markdownFindings(plan),
    ...folded(`Changes to ${count(changes.length, 'object')}`, diffBlock(changes)),
  ];
  return `${lines.join('\n')}\n`;
}
