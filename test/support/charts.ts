import { join } from 'node:path';
import { writeFiles } from './temp-folder.ts';

/** Writes a chart folder from files by path, and returns it. */
export function writeChartFolder(parent, name, files, version = '1.0.0') {
  const metadata = `apiVersion: v2\nname: ${name}\nversion: ${version}\n`;
  return writeFiles(join(parent, name), { 'Chart.yaml': metadata, ...files });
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
