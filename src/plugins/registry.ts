import { badInput } from '../common/errors.ts';
import type { ChartMetadata, Plugin, UnsupportedPlugin } from '../model/index.ts';
import { calico } from './calico/index.ts';
import { calicoManifest } from './calico-manifest/index.ts';
import { cilium } from './cilium/index.ts';
import { flannel } from './flannel/index.ts';
import { generic } from './generic/index.ts';

/** In the order of recognition: the generic plugin takes what no other claims. */
export const plugins: readonly Plugin[] = [calico, calicoManifest, flannel, cilium, generic];

export const unsupportedPlugins: readonly UnsupportedPlugin[] = [
  { title: 'Canal', isAgent: ({ metadata }) => /^(rke2-)?canal(-node)?$/.test(metadata.name) },
];

export const defaultPlugin: Plugin = calico;
export const genericPlugin: Plugin = generic;

export function pluginNamed(name: string): Plugin {
  const plugin = plugins.find((each) => each.name === name);
  if (plugin) return plugin;
  const message = `There is no plugin named ${JSON.stringify(name)}.`;
  const hint = `Use one of: ${plugins.map((each) => each.name).join(', ')}.`;
  throw badInput({ rule: 'unknown-plugin', message, hint });
}

/** The plugin of a chart that is ours or upstream's; undefined for any other chart. */
export function pluginOfChart({ name, annotations }: ChartMetadata): { plugin: Plugin; bundled: boolean } | undefined {
  const own = plugins.find((plugin) => plugin.name === annotations?.['cnistrap/plugin']);
  const plugin = own ?? plugins.find(({ recognition }) => recognition.chartNames.includes(name));
  return plugin && { plugin, bundled: own !== undefined };
}
