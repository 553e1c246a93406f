import {
  chartSettings,
  connectionSettings,
  factSettings,
  guardSettings,
  namesIn,
  releaseSettings,
  ruleSettings,
  valuesSettings,
  verifySettings,
} from '../settings/table.ts';
import type { CommandSpec } from './spec.ts';

export const diagnosisCommands: CommandSpec[] = [
  {
    name: 'plan',
    summary: 'Show all that install would do, and whether it can finish. Writes nothing',
    settings: [
      ...namesIn({ ...valuesSettings, ...ruleSettings, ...chartSettings, ...guardSettings }),
      ...namesIn({ ...factSettings, ...connectionSettings, ...releaseSettings }),
      'maxUnreadyNodes',
      'detailedExitcode',
    ],
    formats: ['text', 'json', 'mermaid', 'markdown'],
    examples: [
      'cnistrap plan -f values.yaml',
      'cnistrap plan -f values.yaml --cluster cluster.yaml -o json',
      'cnistrap plan --chart ./my-cni -o mermaid',
    ],
    run: async (invocation) => (await import('../commands/plan.ts')).runPlan(invocation),
  },
  {
    name: 'preflight',
    summary: 'Measure the nodes and the network between them against what the plugin will need',
    settings: [
      ...namesIn({ ...valuesSettings, ...ruleSettings, ...chartSettings, ...guardSettings }),
      ...namesIn(factSettings).filter((name) => name !== 'cluster'),
      ...namesIn({ ...verifySettings, ...connectionSettings, ...releaseSettings }),
    ],
    formats: ['text', 'json', 'junit'],
    examples: ['cnistrap preflight', 'cnistrap preflight -f values.yaml --image registry.example/busybox:1.37 -o json'],
    run: async (invocation) => (await import('../commands/preflight.ts')).runPreflight(invocation),
  },
  {
    name: 'snapshot',
    summary: 'Print the cluster facts that checks use, for --cluster FILE',
    settings: namesIn(connectionSettings),
    formats: ['yaml', 'json'],
    examples: ['cnistrap snapshot > cluster.yaml', 'cnistrap snapshot --kube-context staging -o json'],
    run: async (invocation) => (await import('../commands/snapshot.ts')).runSnapshot(invocation),
  },
  {
    name: 'doctor',
    summary: "Explain why a cluster's network is stuck, whoever installed it",
    settings: [
      'profile',
      'namespace',
      'bundle',
      'strict',
      'waive',
      'probe',
      ...namesIn({ ...verifySettings, ...connectionSettings }),
    ],
    formats: ['text', 'json', 'junit'],
    examples: ['cnistrap doctor', 'cnistrap doctor --probe', 'cnistrap doctor --bundle support.tar.gz'],
    run: async (invocation) => (await import('../commands/doctor.ts')).runDoctor(invocation),
  },
  {
    name: 'verify',
    summary: 'Prove with short-lived probe pods that traffic flows',
    settings: ['profile', 'waive', ...namesIn({ ...verifySettings, ...connectionSettings })],
    formats: ['text', 'json', 'junit'],
    examples: ['cnistrap verify', 'cnistrap verify --image registry.example/busybox:1.37 --sample 10 -o junit'],
    run: async (invocation) => (await import('../commands/verify.ts')).runVerify(invocation),
  },
];
