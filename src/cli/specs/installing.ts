import {
  additionSettings,
  chartSettings,
  connectionSettings,
  factSettings,
  guardSettings,
  loginSettings,
  namesIn,
  POST_RENDER_SETTINGS,
  releaseSettings,
  ruleSettings,
  type SettingName,
  valuesSettings,
  verifySettings,
} from '../settings/table.ts';
import type { CommandSpec } from './spec.ts';

const ON_RELEASE = namesIn({ ...connectionSettings, ...releaseSettings });
const ON_DEPLOY: SettingName[] = [
  ...ON_RELEASE,
  'noWait',
  'maxUnreadyNodes',
  'writeValues',
  'verify',
  'noVerify',
  'preflight',
  'restartPods',
  ...namesIn(verifySettings),
  'yes',
];
const ON_INSTALL: SettingName[] = [
  ...namesIn({ ...valuesSettings, ...ruleSettings, ...chartSettings, ...guardSettings }),
  ...namesIn(factSettings).filter((name) => name !== 'cluster'),
  ...ON_DEPLOY,
];
export const INSTALL_SETTINGS = [...ON_INSTALL, ...namesIn(additionSettings)];
const formats = ['text', 'json'];

export const installingCommands: CommandSpec[] = [
  {
    name: 'install',
    writes: true,
    summary: 'Check, install or upgrade, wait for the network, and hand over. Safe to run again',
    settings: INSTALL_SETTINGS,
    formats,
    examples: [
      'cnistrap install',
      'cnistrap install --companion --chart ./cloud-controller',
      'cnistrap install -f values.yaml --preflight --timeout 10m',
      'cnistrap install --chart ./my-cni --target Deployment/my-operator',
    ],
    run: async (invocation) => (await import('../commands/install.ts')).runInstall('install', invocation),
  },
  {
    name: 'upgrade',
    writes: true,
    summary: 'The same as install, but only where there is a release already',
    settings: INSTALL_SETTINGS,
    formats,
    examples: ['cnistrap upgrade -f values.yaml', 'cnistrap upgrade --reuse-values --set podLabels.team=net'],
    run: async (invocation) => (await import('../commands/install.ts')).runInstall('upgrade', invocation),
  },
  {
    name: 'post-render',
    summary: 'Patch and check the manifests on stdin, as a Helm post-renderer',
    settings: POST_RENDER_SETTINGS,
    examples: [
      'helm install net ./chart --post-renderer cnistrap-post-render',
      'helm template net ./chart | cnistrap post-render --target Deployment/my-operator',
    ],
    run: async ({ settings }) => (await import('../post-render/run.ts')).runPostRender(async () => settings),
  },
  {
    name: 'helm-plugin install',
    summary: 'Register the post-renderer with Helm 4, under the name cnistrap',
    settings: ['helm'],
    examples: ['cnistrap helm-plugin install && helm install net ./chart --post-renderer cnistrap'],
    run: async (invocation) => (await import('../commands/helm-plugin.ts')).installPlugin(invocation),
  },
  {
    name: 'helm-plugin uninstall',
    summary: 'Remove that registration',
    settings: ['helm'],
    examples: ['cnistrap helm-plugin uninstall'],
    run: async (invocation) => (await import('../commands/helm-plugin.ts')).uninstallPlugin(invocation),
  },
  {
    name: 'status',
    summary: 'Show the release, its components and the nodes; exits 0 only when the network is ready',
    settings: [...ON_RELEASE, 'wait', 'maxUnreadyNodes'],
    formats,
    examples: ['cnistrap status', 'cnistrap status --wait --timeout 10m -o json'],
    run: async (invocation) => (await import('../commands/lifecycle.ts')).runStatus(invocation),
  },
];

export const lifecycleCommands: CommandSpec[] = [
  {
    name: 'adopt',
    writes: true,
    summary: 'Take over a plugin that kubectl applied, or move it to another chart or release name',
    settings: ON_INSTALL,
    formats,
    examples: ['cnistrap adopt', 'cnistrap adopt --chart bundled --yes', 'cnistrap adopt --release network --yes'],
    run: async (invocation) => (await import('../commands/install.ts')).runInstall('adopt', invocation),
  },
  {
    name: 'rollback',
    writes: true,
    summary: "Return to an earlier revision's chart and values, under the same guards as an upgrade",
    arguments: ['[revision]'],
    settings: [
      ...ON_DEPLOY,
      'helm',
      'chart',
      'repo',
      ...namesIn(loginSettings),
      'postRenderer',
      'postRendererArgs',
      'allow',
      'acceptVersion',
      'profile',
      'waive',
      'allowPreview',
    ],
    formats,
    examples: ['cnistrap rollback', 'cnistrap rollback 3'],
    run: async (invocation) => (await import('../commands/install.ts')).runInstall('rollback', invocation),
  },
  {
    name: 'pause',
    writes: true,
    summary: 'Stop the operator for maintenance; the network keeps running',
    settings: ON_RELEASE,
    formats,
    examples: ['cnistrap pause'],
    run: async (invocation) => (await import('../commands/lifecycle.ts')).runPause('paused', invocation),
  },
  {
    name: 'resume',
    writes: true,
    summary: 'Start the paused operator again',
    settings: ON_RELEASE,
    formats,
    examples: ['cnistrap resume'],
    run: async (invocation) => (await import('../commands/lifecycle.ts')).runPause('resumed', invocation),
  },
  {
    name: 'uninstall',
    writes: true,
    summary: 'Remove the pod network in the right order, after a confirmation',
    settings: [...ON_RELEASE, 'helm', 'yes', 'deleteCrds', 'allow'],
    formats,
    examples: ['cnistrap uninstall', 'cnistrap uninstall --yes --delete-crds'],
    run: async (invocation) => (await import('../commands/lifecycle.ts')).runUninstall(invocation),
  },
];
