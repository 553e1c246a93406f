import { existsSync } from 'node:fs';
import { badInput, ExitCode } from '../../common/errors.ts';
import { passes } from '../../common/verdicts.ts';
import { PART_NAMES, snapshotOf } from '../../kube/snapshot/parts.ts';
import { LABEL_KEY, LABEL_VALUE, OBJECT_NAME } from '../../manifests/kinds.ts';
import { exportCapi } from '../../release/exports/capi.ts';
import { exportFlux } from '../../release/exports/flux.ts';
import { exportManifests } from '../../release/exports/manifests.ts';
import type { ExportRequest } from '../../release/exports/shared.ts';
import { writeObjects } from '../../report/objects.ts';
import { formatJson } from '../../report/report.ts';
import { formatFindings } from '../../report/text.ts';
import { offlineFacts } from '../inputs/facts.ts';
import { createTools, readRequest } from '../inputs/request.ts';
import { readSnapshotFile } from '../inputs/snapshot.ts';
import { withRuntime } from '../runtime.ts';
import { commaSeparated } from '../settings/setting.ts';
import type { Settings } from '../settings/table.ts';
import type { Invocation } from '../specs/spec.ts';
import { print, printAside, wantsColour } from '../terminal.ts';

const EXPORTERS = { flux: exportFlux, capi: exportCapi, manifests: exportManifests };

function labelsIn(entries: readonly string[]): Record<string, string> {
  const pairs = commaSeparated(entries).map((entry) => {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/.exec(entry) ?? [];
    if (LABEL_KEY.test(key) && LABEL_VALUE.test(value)) return [key, value];
    const message = `--cluster-label ${JSON.stringify(entry)} is not a label.`;
    throw badInput({ rule: 'usage', message, hint: 'Write it as in fleet=edge.' });
  });
  return Object.fromEntries(pairs);
}

function secretName(flag: string, name: string | undefined): string | undefined {
  if (name === undefined || OBJECT_NAME.test(name)) return name;
  const message = `${flag} ${JSON.stringify(name)} is not the name of a Secret.`;
  throw badInput({ rule: 'usage', message, hint: 'Use lower-case letters, digits, dots and dashes.' });
}

async function readExportRequest(settings: Settings): Promise<ExportRequest> {
  const request = await readRequest(settings);
  const { chart, repo, cluster } = settings;
  // For a chart on this machine, --repo says where the host will find it.
  const isLocal = chart !== undefined && /[/\\]|\.tgz$/.test(chart) && existsSync(chart);
  return {
    ...request,
    repo: isLocal ? undefined : repo,
    publishedAt: isLocal || chart === 'bundled' ? repo : undefined,
    facts: cluster ? request.facts : await offlineFacts(settings),
    snapshot: cluster ? readSnapshotFile(cluster) : snapshotOf([], '', PART_NAMES),
    includeSecrets: settings.includeSecrets ?? false,
    valuesSecret: secretName('--values-secret', settings.valuesSecret),
    kubeconfigSecret: secretName('--kubeconfig-secret', settings.kubeconfigSecret),
    clusterLabels: settings.clusterLabel?.length ? labelsIn(settings.clusterLabel) : undefined,
  };
}

/** A refused export prints no object, so that a redirect cannot leave a usable half behind. */
export async function runExport(host: keyof typeof EXPORTERS, { settings, format }: Invocation): Promise<ExitCode> {
  const request = await readExportRequest(settings);
  const { objects, findings, notChecked } = await withRuntime(settings, (runtime) =>
    EXPORTERS[host](request, createTools(settings, runtime)),
  );
  const verdict = { findings, notChecked };
  const ok = passes(verdict, request.strict);
  if (format === 'json') await print(formatJson({ ok, ...verdict, objects: ok ? objects : [] }));
  else {
    const shown = settings.quiet
      ? { findings: findings.filter(({ severity }) => severity !== 'info'), notChecked: [] }
      : verdict;
    printAside(formatFindings(shown, { colour: wantsColour(process.stderr) }));
    if (ok) await print(writeObjects(objects));
  }
  return ok ? ExitCode.done : ExitCode.refused;
}
