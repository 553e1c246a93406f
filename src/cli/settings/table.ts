import type { SettingTable } from './setting.ts';

export const verifySettings = {
  image: { type: 'text', placeholder: 'image', description: 'a busybox image for the probes (default: busybox:1.37)' },
  sample: { type: 'text', placeholder: 'count', description: 'the most nodes to probe (default: 6)' },
} as const satisfies SettingTable;

export const diagnosisSettings = {
  ...verifySettings,
  bundle: {
    type: 'text',
    placeholder: 'file',
    path: 'always',
    description: 'write a support archive (.tar.gz) with no secrets',
  },
} as const satisfies SettingTable;

export const exportingSettings = {
  includeSecrets: { type: 'switch', description: 'write secrets into the export, instead of refusing' },
  valuesSecret: { type: 'text', placeholder: 'name', description: 'the Secret from which Flux takes secret values' },
  kubeconfigSecret: {
    type: 'text',
    placeholder: 'name',
    description: 'the Secret through which Flux reaches the cluster',
  },
  clusterLabel: { type: 'list', placeholder: 'key=value', description: 'a label of the Clusters to install on' },
} as const satisfies SettingTable;

export const valuesSettings = {
  values: { type: 'list', short: 'f', placeholder: 'file', path: 'always', description: 'a values file; - is stdin' },
  set: { type: 'list', placeholder: 'key=value', ownCommas: true, description: 'set values, as Helm does' },
  setString: { type: 'list', placeholder: 'key=value', ownCommas: true, description: 'set values as strings' },
  setJson: { type: 'list', placeholder: 'key=json', ownCommas: true, description: 'set values from JSON' },
  setFile: { type: 'list', placeholder: 'key=file', ownCommas: true, description: 'set values from files' },
} as const satisfies SettingTable;

export const factSettings = {
  podCidr: { type: 'list', placeholder: 'ranges', description: "the cluster's pod ranges" },
  serviceCidr: { type: 'list', placeholder: 'ranges', description: "the cluster's service ranges" },
  nodeCidr: { type: 'list', placeholder: 'ranges', description: "the nodes' networks" },
  underlayMtu: { type: 'text', placeholder: 'bytes', description: 'the MTU of the network between nodes' },
  cluster: { type: 'text', placeholder: 'file', path: 'always', description: 'cluster facts from `cnistrap snapshot`' },
} as const satisfies SettingTable;

export const ruleSettings = {
  profile: { type: 'text', placeholder: 'name|file', path: 'maybe', description: 'the profile to check against' },
  version: { type: 'text', placeholder: 'version', description: "the plugin's version, which is its upstream chart's" },
  strict: { type: 'switch', description: 'fail on warnings too' },
  waive: { type: 'list', placeholder: 'rule=reason', ownCommas: true, description: 'let a rule fail, and say why' },
  allowPreview: { type: 'switch', description: 'accept a version that is a preview' },
  noProfileDefaults: { type: 'switch', description: "leave out the profile's default values" },
} as const satisfies SettingTable;

export const checkingSettings = { ...valuesSettings, ...factSettings, ...ruleSettings } as const;

export const commonSettings = {
  config: { type: 'text', placeholder: 'file', description: 'the settings file (default: ./cnistrap.yaml)' },
  quiet: { type: 'switch', short: 'q', description: 'print no progress' },
  verbose: { type: 'switch', description: 'show each Helm command' },
} as const satisfies SettingTable;

export const connectionSettings = {
  kubeconfig: { type: 'text', placeholder: 'file', path: 'always', description: 'the kubeconfig to use' },
  kubeContext: { type: 'text', placeholder: 'name', description: "the kubeconfig's context to use" },
  timeout: { type: 'text', placeholder: 'duration', description: 'give up after this long (default: 5m)' },
} as const satisfies SettingTable;

export const releaseSettings = {
  release: { type: 'text', placeholder: 'name', description: "the Helm release's name" },
  namespace: { type: 'text', short: 'n', placeholder: 'name', description: "the Helm release's namespace" },
} as const satisfies SettingTable;

export const chartSettings = {
  chart: {
    type: 'text',
    placeholder: 'ref',
    path: 'maybe',
    description: 'a chart folder, archive, repository chart or oci:// address, or "upstream"',
  },
  crdsChart: { type: 'text', placeholder: 'ref', path: 'maybe', description: 'a separate chart that holds the CRDs' },
  repo: { type: 'text', placeholder: 'url', description: 'the chart repository' },
  helm: { type: 'text', placeholder: 'path', path: 'maybe', description: 'the Helm executable (default: helm)' },
  target: { type: 'list', placeholder: 'Kind/name', description: 'another workload to patch' },
  postRenderer: { type: 'text', placeholder: 'command', path: 'maybe', description: 'your own, run before ours' },
  postRendererArgs: { type: 'list', placeholder: 'argument', ownCommas: true, description: 'an argument for it' },
} as const satisfies SettingTable;

export const guardSettings = {
  allow: { type: 'list', placeholder: 'rule', description: 'go ahead although this guard refuses' },
  acceptVersion: { type: 'text', placeholder: 'version', description: 'accept a breaking move to this version' },
  reuseValues: { type: 'switch', description: "lay the given values over the release's own" },
} as const satisfies SettingTable;

export const installingSettings = {
  ...commonSettings,
  ...connectionSettings,
  ...releaseSettings,
  ...chartSettings,
  ...guardSettings,
  output: { type: 'text', short: 'o', placeholder: 'format', description: 'the output format' },
  yes: { type: 'switch', short: 'y', description: 'do not ask' },
  wait: { type: 'switch', description: 'wait until the network is ready' },
  noWait: { type: 'switch', description: 'return once Helm has finished' },
  verify: { type: 'switch', description: 'prove with probe pods that traffic flows' },
  maxUnreadyNodes: { type: 'text', placeholder: 'count', description: 'nodes that may stay unready (default: 0)' },
  writeValues: { type: 'text', placeholder: 'file', path: 'always', description: 'save the whole set of values' },
  deleteCrds: { type: 'switch', description: "also delete the plugin's CRDs, and with them its pools and policies" },
  reportFile: {
    type: 'text',
    placeholder: 'file',
    path: 'always',
    description: 'also write the findings to this file',
  },
  job: { type: 'text', placeholder: 'file', description: 'the instructions that `install` leaves for its renderer' },
} as const satisfies SettingTable;

export const SETTINGS = { ...checkingSettings, ...installingSettings, ...diagnosisSettings, ...exportingSettings };

export type SettingName = keyof typeof SETTINGS;

interface ValueTypes {
  text: string;
  list: string[];
  switch: boolean;
}

export type Settings = { [Name in SettingName]?: ValueTypes[(typeof SETTINGS)[Name]['type']] } & {
  /** Every setting that the command has, with the variable or file that gave it where that was no flag. */
  sources?: Partial<Record<SettingName, string | undefined>>;
};

export function namesIn<Table extends Partial<typeof SETTINGS>>(table: Table): (keyof Table & SettingName)[] {
  return Object.keys(table) as (keyof Table & SettingName)[];
}

export const POST_RENDER_SETTINGS: SettingName[] = [
  ...namesIn(ruleSettings).filter((name) => name !== 'noProfileDefaults'),
  ...namesIn(factSettings),
  ...(['target', 'postRenderer', 'postRendererArgs', 'reportFile', 'job', 'config', 'quiet'] as const),
];
