import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Writes a chart folder from files by path, and returns it. */
export function writeChartFolder(parent, name, files, version = '1.0.0') {
  const folder = join(parent, name);
  for (const [path, text] of Object.entries({
    'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
    ...files,
  })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** The node agent of an in-house chart, which has neither host networking nor tolerations. */
export const AGENT_TEMPLATE = `apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
      annotations: {note: {{ .Values.note | default "none" | quote }}}
    spec:
      containers:
        - name: agent
          image: lab.test/busybox:1
          volumeMounts: [{name: cni, mountPath: /cni}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
`;
