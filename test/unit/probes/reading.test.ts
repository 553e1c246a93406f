import { expect, test } from 'vitest';
import { sawBurst } from '../../../src/probes/trace/reading.ts';

const counting = (rises) => ({
  name: 'n1',
  announced: {},
  text: rises.map((rise, tick) => `${rise ? `rise ${tick} ${rise} out veth0\n` : ''}tick ${tick}\n`).join(''),
});

// A pod that the watch of a change keeps asking gets 6 packets for each request.
test.each([
  ['a watched pod', [6, 12, 6, 6, 12, 6, 13, 7, 13, 13], false],
  ['a watched pod, with a long tick', [6, 13, 6, 19, 6, 26, 12], false],
  ['a watched pod, with an empty tick', [12, 6, 0, 13, 6, 12, 13], false],
  ['a watched pod that the burst reaches', [6, 13, 6, 72, 66, 12, 6], true],
  ['a burst that a busy node spreads out', [0, 0, 24, 24, 24, 24, 24], undefined],
  ['a busy device', [900, 1000, 950, 1020, 1010, 940], undefined],
  ['a collector that never counted', [], undefined],
])('whether a counter saw the burst: %s', (_, rises, seen) => {
  expect(sawBurst(counting(rises), 'out veth0')).toBe(seen);
});
