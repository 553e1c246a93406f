// docs/rules.md is generated from the catalogue, below its introduction: npx vitest run test/unit/rule-reference -u
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { catalogue, ruleGroups } from '../../src/plugins/catalogue.ts';

const page = new URL('../../docs/rules.md', import.meta.url);

function section({ title, rules }) {
  const rows = Object.entries(rules).map(
    ([name, { severity, override, perVersion, meaning }]) =>
      `| \`${name}\` | ${severity}${perVersion && severity === 'error' ? ' †' : ''} | ${override ? `\`--${override}\`` : ''} | ${meaning} |\n`,
  );
  return `\n## ${title}\n\n| Rule | Severity | Override | Meaning |\n| --- | --- | --- | --- |\n${rows.join('')}`;
}

test('the rule reference is that of the catalogue', async () => {
  const [introduction] = readFileSync(page, 'utf8').split('\n## ');
  await expect(introduction + ruleGroups.map(section).join('')).toMatchFileSnapshot('../../docs/rules.md');
});

test('no rule stands in two groups', () => {
  expect(ruleGroups.flatMap(({ rules }) => Object.keys(rules))).toHaveLength(catalogue.size);
});

// The compiler sees to the other direction.
test('the code makes every rule of the catalogue', () => {
  const files = readdirSync('src', { recursive: true }).filter(
    (name) => name.endsWith('.ts') && !name.includes('catalogue'),
  );
  const source = files.map((name) => readFileSync(`src/${name}`, 'utf8')).join('\n');
  expect([...catalogue.keys()].filter((rule) => !source.includes(`'${rule}'`))).toEqual([]);
});
