import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseVersion } from '../../src/common/versions.ts';
import { genericPlugin, pluginOfChart, plugins } from '../../src/plugins/registry.ts';

test('every plugin folder is registered, and the generic plugin comes last', () => {
  const folders = readdirSync('src/plugins', { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(plugins.map(({ name }) => name).sort());
  expect(plugins.at(-1)).toBe(genericPlugin);
});

describe.each(plugins)('$name', (plugin) => {
  const { name, recognition, configuration, lifecycle } = plugin;

  test('has a profile of its own name and a place in the docs', () => {
    expect(existsSync(`profiles/${name}.yaml`)).toBe(true);
    expect(readFileSync('docs/profiles.md', 'utf8')).toContain(`\`${name}\``);
  });

  test('is found by its chart names, one of which it fetches', () => {
    for (const chart of recognition.chartNames)
      expect(pluginOfChart({ name: chart, version: '1.0.0' })?.plugin).toBe(plugin);
    expect([undefined, ...recognition.chartNames]).toContain(lifecycle.charts.upstream?.name);
  });

  test('knows its versions in full, and gives steps for each boundary', () => {
    const versions = [
      ...Object.keys(configuration.data.releases),
      ...lifecycle.boundaries.map(({ version }) => version),
    ];
    expect(versions.filter((version) => parseVersion(version)?.patch === undefined)).toEqual([]);
    expect(lifecycle.boundaries.filter(({ steps }) => steps.length === 0)).toEqual([]);
  });

  test('claims nothing of a chart that is no CNI plugin', () => {
    const spec = { template: { spec: { containers: [{ name: 'web' }] } } };
    const web = { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'web' }, spec };
    expect([recognition.isAgent(web), recognition.isBootstrapWorkload(web)]).toEqual([false, false]);
    expect(configuration.recover([web])).toBeUndefined();
  });
});
