// What scripts/demo runs once it has built cnistrap. Building again here would disturb the other tests.
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/docs.ts';
import { needsRealNodes } from '../support/index.ts';

test('the demo proves traffic on real nodes, and says what simulated nodes cannot show', async () => {
  const { all } = await execa(process.execPath, ['--import=tsx', 'scripts/demo.ts'], { cwd: projectRoot, all: true });
  expect(all).toMatch(
    needsRealNodes() ? /Traffic was tested, and flows\..* 0% packet loss/s : /all that simulated nodes can show/,
  );
  expect(all).toContain('The cluster has been removed.');
});
