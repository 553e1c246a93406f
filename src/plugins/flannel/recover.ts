import { tagOf, versionOfImage } from '../../checks/network/image.ts';
import { dig, mappingsAt, parseJson, textAt } from '../../common/data.ts';
import { containerNamed } from '../../manifests/workloads.ts';
import type { Issue, KubeObject, Recovered } from '../../model/index.ts';
import { recognition } from './recognition.ts';

const NET_CONF = 'net-conf.json';

/** The chart builds this JSON by pasting values into text. */
function* checkText(text: string): Generator<Issue> {
  const entry = /"(\w+)": [\d.]+e\+\d/.exec(text)?.[1];
  if (entry) {
    const message = `${entry} in ${NET_CONF} was rendered with an exponent, which Flannel cannot read.`;
    yield {
      rule: 'rendered-exponent',
      path: entry === 'VNI' ? 'flannel.vni' : 'flannel.backend',
      message,
      hint: 'Put quotes around the number.',
    };
  }
  if (parseJson(text) !== undefined) return;
  const path = /"Mode": [^"]/.test(text) ? 'flannel.tunnelMode' : 'flannel.backend';
  const hint = `The chart pastes the backend's options as they are: a word needs quotes of its own, as in '"auto"'.`;
  yield { rule: 'backend', path, message: `${NET_CONF} is not valid JSON.`, hint };
}

export function recover(objects: readonly KubeObject[], chartVersion?: string): Recovered | undefined {
  const config = objects.find((each) => each.kind === 'ConfigMap' && textAt(each, 'data', NET_CONF));
  const agent = objects.find(recognition.isAgent);
  if (!config || !agent) return undefined;
  const container = containerNamed(agent, 'kube-flannel');
  const text = textAt(config, 'data', NET_CONF) ?? '';
  // Read by pattern, so that the CIDRs are checked even when the JSON is broken.
  const entry = (name: string): string | undefined =>
    new RegExp(`"${name}"\\s*:\\s*"?([^\\s",}]*)`, 'i').exec(text)?.[1];
  const fromEnvironment = mappingsAt(container, 'env').some(({ name }) => name === 'FLANNELD_KUBE_SUBNET_MGR');
  const args = [
    container?.command ?? [],
    container?.args ?? [],
    fromEnvironment || !container ? '--kube-subnet-mgr' : [],
  ];
  const backend = entry('Type') ?? 'udp';
  const flannel = {
    // A chart of another make may give these backends what upstream's cannot.
    backend: backend === 'ipsec' && entry('PSK') ? 'extension' : backend,
    mtu: Number(entry('MTU')) || 0,
    args: args.flat().flatMap((word) => String(word).split(/\s+/)),
    cniConf: String(dig(config, 'data', 'cni-conf.json') ?? ''),
    image: chartVersion ? { tag: tagOf(container?.image) ?? null } : {},
  };
  return {
    values: { podCidr: entry('Network') ?? '', podCidrv6: entry('IPv6Network') ?? '', flannel },
    version: versionOfImage(container?.image),
    holders: [
      ...['flannel.args', 'flannel.image.tag'].map((path): [string, KubeObject] => [path, agent]),
      ...[
        'podCidr',
        'podCidrv6',
        'flannel.backend',
        'flannel.mtu',
        'flannel.cniConf',
        'flannel.vni',
        'flannel.tunnelMode',
      ].map((path): [string, KubeObject] => [path, config]),
    ],
    outcomes: [...checkText(text)],
  };
}
