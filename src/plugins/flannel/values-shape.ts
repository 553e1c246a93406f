import { atLeast } from '../../common/versions.ts';
import type { MovedKey } from '../../model/configuration.ts';
import type { Shape } from '../../model/shape.ts';
import type { Values } from '../../model/values.ts';
import { each, fields, listOf, mapOf, oneOf } from '../../profiles/shapes/build.ts';
import { podShapes } from '../../profiles/shapes/pods.ts';

export const RANGE_KEYS = { IPv4: 'podCidr', IPv6: 'podCidrv6' } as const;
export const movedKeys: MovedKey[] = [{ from: 'flannel.image_cni', to: 'flannel.flannel_cni.image', since: 'v0.28.3' }];

export function valuesShape(version: string): Shape {
  const { resources, tolerations, textMap, pullSecrets } = podShapes();
  const image = fields({ repository: 'text', tag: 'scalar' });
  const hasNewKey = atLeast(version, '0.28.3');
  const flannel = fields(
    {
      backend: oneOf('vxlan', 'host-gw', 'wireguard', 'ipip', 'udp', 'ipsec', 'alloc', 'extension', 'tencent-vpc'),
      // The chart pastes these into JSON, so quotes around a number or boolean do no harm.
      ...each('backendPort backendPortv6 vni mtu keepaliveInterval', 'amount'),
      ...each('GBP directRouting psk', 'scalar'),
      ...each('cniBinDir cniConfDir cniConf macPrefix tunnelMode', 'text'),
      ...each('skipCNIConfigInstallation enableNFTables', 'boolean'),
      args: listOf('scalar'),
      image,
      image_cni: !hasNewKey && image,
      flannel_cni: hasNewKey && fields({ image }),
      healthz:
        atLeast(version, '0.28.9') && fields({ port: 'amount', ...each('livenessProbe readinessProbe', mapOf('any')) }),
      resources,
      tolerations,
      nodeSelector: textMap,
    },
    'backend',
  );
  const netpol = fields({ enabled: 'boolean', args: listOf('scalar'), image });
  const global = { ...fields({ imagePullSecrets: pullSecrets }), open: true };
  return fields({ podCidr: 'text', podCidrv6: 'text', flannel, netpol, global }, 'flannel', 'netpol');
}

export function chartDefaults(): Values {
  return {
    podCidr: '10.244.0.0/16',
    podCidrv6: '',
    flannel: { backend: 'vxlan', args: ['--ip-masq', '--kube-subnet-mgr'] },
    netpol: {},
  };
}
