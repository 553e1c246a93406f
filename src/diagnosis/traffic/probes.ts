import { ENFORCE_LABEL } from '../../kube/pod-security.ts';
import { Kinds } from '../../manifests/kinds.ts';
import type { KubeObject } from '../../model/index.ts';
import { CLIENT_SCRIPT, PORT, SERVER_SCRIPT } from './script.ts';

export const PROBE_LABEL = 'cnistrap.io/probe';
/** Even if this process is killed, no probe runs for longer. */
export const LIFETIME_SECONDS = 600;
const PATIENCE_SECONDS = 8;

export interface ProbeSettings {
  namespace: string;
  image: string;
}

export interface ProbeTargets {
  /** The server on the client's own node comes first. */
  addresses: string[];
  service?: string;
  /** Something is known to implement service addresses, so it is worth waiting for. */
  expectService: boolean;
  dns: boolean;
}

/** Privileged only because `baseline` does not let a pod ask for NET_RAW, which ping needs. */
export function probeNamespace(name: string): KubeObject {
  const labels = { [PROBE_LABEL]: 'namespace', 'app.kubernetes.io/managed-by': 'cnistrap' };
  const levels = ['enforce', 'warn', 'audit'].map((mode) => [ENFORCE_LABEL.replace('enforce', mode), 'privileged']);
  return { ...Kinds.namespace, metadata: { name, labels: { ...labels, ...Object.fromEntries(levels) } } };
}

export function probeService({ namespace }: ProbeSettings): KubeObject {
  const spec = { selector: { [PROBE_LABEL]: 'server' }, ports: [{ port: PORT }] };
  return { ...Kinds.service, metadata: { name: 'probe', namespace }, spec };
}

function probePod(
  { namespace, image }: ProbeSettings,
  role: string,
  index: number,
  nodeName: string,
  container: object,
): KubeObject {
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'], add: ['NET_RAW'] } };
  const resources = { requests: { cpu: '0', memory: '0' }, limits: { memory: '64Mi' } };
  return {
    ...Kinds.pod,
    metadata: { name: `${role}-${index}`, namespace, labels: { [PROBE_LABEL]: role } },
    spec: {
      nodeName,
      restartPolicy: 'Never',
      activeDeadlineSeconds: LIFETIME_SECONDS,
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      tolerations: [{ operator: 'Exists' }],
      containers: [{ name: role, image, imagePullPolicy: 'IfNotPresent', securityContext, resources, ...container }],
    },
  };
}

export function serverPod(settings: ProbeSettings, index: number, node: string): KubeObject {
  return probePod(settings, 'server', index, node, {
    command: ['sh', '-c', SERVER_SCRIPT],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  });
}

export function clientPod(settings: ProbeSettings, index: number, node: string, targets: ProbeTargets): KubeObject {
  const variables = {
    SERVICE: targets.service ?? '',
    DNS: targets.dns ? 'yes' : '',
    PATIENCE: PATIENCE_SECONDS,
    SERVICE_PATIENCE: targets.expectService ? 2 * PATIENCE_SECONDS : 1,
  };
  return probePod(settings, 'client', index, node, {
    // Kubernetes reads `$$` as one dollar sign, and `$(NAME)` as a variable of its own.
    command: ['sh', '-c', CLIENT_SCRIPT.replaceAll('$', '$$$$'), 'probe', ...targets.addresses],
    env: Object.entries(variables).map(([name, value]) => ({ name, value: String(value) })),
  });
}
