// Parts of a pod, each with the field at which the API server refuses it, or with none.

const resources = (text) => `containers: [{name: calico-typha, resources: {${text}}}]`;
const nodes = (terms) =>
  `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [${terms}]}}}`;
const pods = (term) => `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{${term}}]}}`;
const spread = (more = '') => `{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, ${more}}`;

export const POD_PARTS = [
  ['limits.mem', resources('limits: {mem: 100Mi}')],
  ['requests.CPU', resources('requests: {CPU: 1}')],
  ['requests.example\\.test/card', resources('requests: {example.test/card: 1}')],
  ['limits.example\\.test/card', resources('limits: {example.test/card: 500m}')],
  ['requests.hugepages-2Mi', resources('requests: {hugepages-2Mi: 2Mi}, limits: {cpu: 1, hugepages-2Mi: 4Mi}')],
  ['claims', resources('claims: [{name: card}]')],
  [
    undefined,
    resources('requests: {cpu: 1, ephemeral-storage: 1Gi}, limits: {example.test/card: 1, hugepages-2Mi: 2Mi}'),
  ],
  ['nodeSelectorTerms', nodes('')],
  ['key', nodes('{matchExpressions: [{key: "a b", operator: Exists}]}')],
  ['values[0]', nodes('{matchExpressions: [{key: a, operator: In, values: ["b, c"]}]}')],
  ['key', nodes('{matchFields: [{key: name, operator: In, values: [a]}]}')],
  ['values', nodes('{matchFields: [{key: metadata.name, operator: In, values: [a, b]}]}')],
  [undefined, nodes('{matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}')],
  ['topologyKey', pods('topologyKey: ""')],
  ['namespaces[0]', pods('topologyKey: zone, namespaces: [Own]')],
  ['operator', pods('topologyKey: zone, labelSelector: {matchExpressions: [{key: a, operator: Gt, values: ["4"]}]}')],
  ['value', 'tolerations: [{operator: Exists}, {key: a, value: "b:NoSchedule"}]'],
  ['topologySpreadConstraints[1]', `topologySpreadConstraints: [${spread()}, ${spread()}]`],
  ['minDomains', `topologySpreadConstraints: [${spread('minDomains: 2')}]`],
  [undefined, `topologySpreadConstraints: [${spread()}]`],
];

export const AGENT_PARTS = [
  ['nameservers[0]', 'dnsConfig: {nameservers: [dns.example.test]}'],
  ['nameservers', 'dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4]}'],
  ['searches[0]', 'dnsConfig: {searches: [Example.test]}'],
  ['options[0].name', 'dnsConfig: {options: [{value: "1"}]}'],
  ['dnsPolicy', 'dnsPolicy: None'],
  [undefined, 'dnsPolicy: None, dnsConfig: {nameservers: ["2001:db8::1"], searches: [example.test.]}'],
];

export const UPDATES = [
  ['maxSurge', 'maxSurge: 1'],
  ['maxSurge', 'maxSurge: 10%, maxUnavailable: 2'],
  ['maxSurge', 'maxSurge: 110%, maxUnavailable: 0'],
  ['maxUnavailable', 'maxUnavailable: 0'],
  ['maxUnavailable', 'maxUnavailable: 150%'],
  [undefined, 'maxSurge: 1, maxUnavailable: 0'],
  [undefined, 'maxSurge: 0%, maxUnavailable: 100%'],
];
