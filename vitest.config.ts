import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const minutes = 60_000;
/** Left to `npm run test:full`, so that CI stays short. Other files trim their own matrices by `fullRun`. */
const FULL_RUN_ONLY = [
  'calico-lifecycle',
  'chart-helm',
  'credentials',
  'faults',
  'guards',
  'operator-differential',
  'plan-differential',
  'planted-before',
  'scheduling',
];

const scriptsAsText = {
  name: 'scripts-as-text',
  transform: (text, id) => (id.endsWith('.sh') ? `export default ${JSON.stringify(text)}` : undefined),
};

/** Vitest starts with the largest files. Those on real plugins are small and take longest, so they would end alone. */
class RealPluginsFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (/\/e2e\/[^/]*(real-|-differential)[^/]+$/.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // By default one core is left idle, which on two cores is half.
    maxWorkers: availableParallelism(),
    sequence: { sequencer: RealPluginsFirst },
    projects: [
      {
        plugins: [scriptsAsText],
        test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 1 * minutes },
      },
      {
        test: {
          name: 'cli',
          include: ['test/cli/**/*.test.ts'],
          globalSetup: 'test/support/setup-cli.ts',
          testTimeout: 2 * minutes,
          hookTimeout: 2 * minutes,
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          exclude: process.env.CNISTRAP_TEST_FULL === '1' ? [] : FULL_RUN_ONLY.map((name) => `**/${name}.test.ts`),
          globalSetup: 'test/support/setup-e2e.ts',
          testTimeout: 6 * minutes,
          hookTimeout: 6 * minutes,
          // Each file runs a cluster, so they go last and two at a time.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
