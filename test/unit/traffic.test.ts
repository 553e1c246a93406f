// The lab has no IPv6, so these reports are replayed.
import { expect, test } from 'vitest';
import { checksIn } from '../../src/diagnosis/traffic/results.ts';
import { verdictOn } from '../../src/diagnosis/traffic/verdict.ts';

const server = (n) => ({ node: `n${n}`, addresses: [`10.244.${n}.2`, `fd00:${n}::2`], service: [], nodeAddresses: [] });
const checked = (...lines) =>
  checksIn(
    [
      'reach 10.244.1.2 passed',
      'reach fd00:1::2 passed',
      'reach 10.244.2.2 passed',
      'packet 10.244.2.2 passed 1450',
      ...lines,
    ].join('\n'),
    [server(1), server(2)],
    { services: true, dns: false },
  );

test('both address families are tried', () => {
  const checks = checked('reach fd00:2::2 passed', 'packet fd00:2::2 passed 1430');
  expect(checks.filter(({ kind }) => kind === 'cross-node').map(({ family }) => family)).toEqual(['IPv4', 'IPv6']);
  expect(verdictOn(checks, {}).findings).toEqual([]);
});

test.each([[['reach fd00:2::2 failed']], [[]]])('a family that fails, or is not reported, is named: %j', (lines) => {
  expect(verdictOn(checked(...lines), {}).findings).toMatchObject([
    { rule: 'cross-node-traffic', message: expect.stringMatching(/from n1 to n2 \(IPv6\). Only IPv6 fails/) },
  ]);
});
