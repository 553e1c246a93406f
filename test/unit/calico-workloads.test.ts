import { expect, test } from 'vitest';
import { check } from '../support/checking.ts';
import { AGENT_PARTS, POD_PARTS, UPDATES } from '../support/workload-overrides.ts';

const pod = (workload) => (text) => `installation: {${workload}: {spec: {template: {spec: {${text}}}}}}`;
const within = (parts, wrap) => parts.map(([field, text]) => [field, wrap(text)]);

test.each([
  ...within(POD_PARTS, pod('typhaDeployment')),
  ...within(AGENT_PARTS, pod('calicoNodeDaemonSet')),
  ...within(UPDATES, (text) => `installation: {nodeUpdateStrategy: {rollingUpdate: {${text}}}}`),
  [undefined, 'installation: {typhaDeployment: {spec: {strategy: {rollingUpdate: {maxSurge: 200%}}}}}'],
  [undefined, `dnsConfig: {nameservers: [192.0.2.1]}\n${pod('calicoNodeDaemonSet')('dnsPolicy: None')}`],
  [
    'limits.mem',
    'installation: {componentResources: [{componentName: Node, resourceRequirements: {limits: {mem: 1Gi}}}]}',
  ],
  ['typhaMetricsPort', 'installation: {typhaMetricsPort: 90930}'],
  ['priorityClassName', 'priorityClassName: System_Critical'],
  ['valueFrom', 'tigeraOperator: {env: [{name: A, value: b, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}'],
])('the field that is refused is %s in %j', async (field, yaml) => {
  const { findings } = await check(yaml, { profile: 'calico' });
  const found = findings.map(({ rule, path }) => [rule, path.slice(-(field?.length ?? 0))]);
  expect(found).toEqual(field ? [['pod-setting', field]] : []);
});
