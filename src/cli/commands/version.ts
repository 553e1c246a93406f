import { bundledCharts } from 'cnistrap:charts';
import { builtInProfiles } from 'cnistrap:profiles';
import { toolVersion } from 'cnistrap:version';
import { parse } from 'yaml';
import { ExitCode } from '../../common/errors.ts';
import { SUPPORTED_HELM } from '../../helm/process.ts';
import type { ChartMetadata, VersionStatus } from '../../model/index.ts';
import { pluginNamed } from '../../plugins/registry.ts';
import { aboutMinor, knownMinors, spelledInFull, statusOf } from '../../profiles/versions.ts';
import { formatJson, PASSED } from '../../report/report.ts';
import { table } from '../../report/text.ts';
import type { Invocation } from '../specs/spec.ts';
import { print } from '../terminal.ts';

interface Supported {
  plugin: string;
  minor: string;
  newest: string;
  status: VersionStatus;
  /** What the plugin's makers test it on, where they say. */
  kubernetes?: { min: string; max: string };
}

/** By the profile that each plugin has under its own name. */
function supportedLines(): Supported[] {
  return builtInProfiles
    .filter(({ name, plugin }) => name === plugin)
    .flatMap((profile) => {
      const { name, configuration } = pluginNamed(profile.plugin);
      return knownMinors(configuration).flatMap((minor) => {
        const [newest, { kubernetes }] = [spelledInFull(configuration, minor), aboutMinor(configuration, minor)];
        const status = statusOf(configuration, profile, newest);
        return status ? { plugin: name, minor, newest, status, kubernetes } : [];
      });
    });
}

export async function runVersion({ format }: Invocation): Promise<ExitCode> {
  const { bun, node } = process.versions;
  const runtime = `${bun ? `Bun ${bun}` : `Node.js ${node}`}, ${process.platform}-${process.arch}`;
  const charts = Object.values(bundledCharts).map((files) => {
    const { name, version, appVersion } = parse(files['Chart.yaml'] ?? '') as ChartMetadata;
    return { name, version, appVersion };
  });
  const plugins = supportedLines();
  const facts = { version: toolVersion, runtime, helm: SUPPORTED_HELM, charts, plugins };
  const lines = [
    `cnistrap ${toolVersion} (${runtime})`,
    `Works with ${SUPPORTED_HELM}.`,
    ...charts.map(
      ({ name, version, appVersion }) => `Bundled chart: ${name} ${version}, which installs ${appVersion}.`,
    ),
    '',
    ...table([
      ['PLUGIN', 'CHART', 'STATUS', 'KUBERNETES, AS TESTED UPSTREAM'],
      ...plugins.map(({ plugin, minor, newest, status, kubernetes }) => [
        plugin,
        `${minor} (up to ${newest})`,
        status,
        kubernetes ? `${kubernetes.min} to ${kubernetes.max}` : 'not stated',
      ]),
    ]),
  ];
  await print(format === 'json' ? formatJson({ ...PASSED, ...facts }) : `${lines.join('\n')}\n`);
  return ExitCode.done;
}
