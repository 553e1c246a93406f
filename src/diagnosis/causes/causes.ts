import type { Cause, LogSign, Observation, Plugin, Problem, Profile } from '../../model/index.ts';
import { nodeCauses } from './node-causes.ts';
import { pluginCauses } from './plugin-causes.ts';
import { workloadCauses } from './workload-causes.ts';

const SHOWN_LINES = 5;
const LONGEST_LINE = 400;

const COMMON_SIGNS: LogSign[] = [
  {
    pattern: /lookup \S+( on \S+)?: |Could not resolve host|Resolving timed out|bad address/,
    cause: 'a host name does not resolve',
    hint: "Give it the API server's IP address, or dnsPolicy: Default: cluster DNS is not up before the network is.",
  },
  {
    pattern: /dial tcp \S+:6?443: |Failed to connect to \S+ port 6?443|curl: \((7|28)\)/,
    cause: 'it cannot reach the API server',
    hint: "The service address works only with kube-proxy. Run that, or give the plugin the API server's own address.",
  },
  {
    pattern: /pod cidr not assigned|no podCIDR|PodCIDR not available/i,
    cause: 'its node has no pod range',
    hint: 'Run the controller manager with --allocate-node-cidrs and --cluster-cidr; with kubeadm, set podSubnet.',
  },
  {
    pattern: /address already in use/i,
    cause: 'something else on the node listens on its port',
    hint: 'Move one of the two to another port.',
  },
  {
    pattern: /read-only file system/i,
    cause: 'it writes to a host folder that is read-only',
    hint: "Choose the profile for the nodes' operating system, or point it at a writable folder.",
  },
  {
    pattern: /is forbidden: User/,
    cause: 'its service account lacks a right',
    hint: "Install the release again, with a chart that matches the image's version.",
  },
];

/** Every cause in an observation, the deepest first. Symptoms are left out when a cause explains them. */
export function causesOf(observation: Observation, plugins: readonly Plugin[], profile?: Profile): Cause[] {
  const causes = [
    ...workloadCauses(observation),
    ...pluginCauses(observation, plugins, profile),
    ...nodeCauses(observation, plugins),
  ];
  const explained = causes.some(({ depth, severity = 'error' }) => severity === 'error' && depth !== 'symptom');
  const rank = ({ severity = 'error', depth }: Cause): number =>
    (severity === 'error' ? 0 : DEPTHS.length) + DEPTHS.indexOf(depth);
  return causes.filter(({ depth }) => !explained || depth !== 'symptom').sort((a, b) => rank(a) - rank(b));
}

/** A cause as it is reported: with the container's last lines and, if they are known ones, what they mean. */
export function explain({ depth: _, logs: __, ...finding }: Cause, log: string, plugins: readonly Plugin[]): Problem {
  const lines = log.split(/\r?\n/).filter((line) => line.trim());
  const signs = [...plugins.flatMap(({ bootstrap }) => bootstrap.logSigns ?? []), ...COMMON_SIGNS];
  const heard = [...lines, ...(finding.evidence ?? [])];
  const sign = /^(crash-loop|pod-not-ready|agent-missing)$/.test(finding.rule)
    ? signs.find(({ pattern }) => heard.some((line) => pattern.test(line)))
    : undefined;
  const telling = lines.findLast((line) => sign?.pattern.test(line));
  const shown = new Set([...(telling ? [telling] : []), ...lines.slice(-SHOWN_LINES)]);
  const evidence = [...(finding.evidence ?? []), ...[...shown].map((line) => `log: ${line}`)].map((line) =>
    line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}...` : line,
  );
  if (!sign) return { ...finding, evidence };
  return { ...finding, message: `${finding.message.slice(0, -1)}: ${sign.cause}.`, hint: sign.hint, evidence };
}

/** What lies deepest comes first. A `symptom` follows from some other cause, and is shown only when none is found. */
const DEPTHS = [
  'node',
  'admission',
  'scheduling',
  'start',
  'crash',
  'operator',
  'release',
  'effect',
  'symptom',
] as const;
