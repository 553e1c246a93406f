import type { Shape } from '../../model/shape.ts';
import type { Values } from '../../model/values.ts';
import { each, fields, type Keys, mapOf, oneOf } from '../../profiles/shapes/build.ts';
import { podShapes } from '../../profiles/shapes/pods.ts';

export function valuesShape(): Shape {
  const { env } = podShapes();
  const component = (more?: Keys): Shape => fields({ image: 'text', registry: 'text', ...more });
  const keys: Keys = {
    ...each('node cni kubeControllers', component({ env })),
    ...each('calicoctl flannelMigration dikastes csi-driver webhooks', component()),
    ...each('vxlan bpf useV3CRDs includeCRDs flannel_migration', 'boolean'),
    typha: component({ env, enabled: 'boolean' }),
    flannel: fields({ image: 'text', tag: 'text', env }),
    etcd: fields({ endpoints: 'text', tls: fields(each('ca crt key', 'text')) }),
    version: 'text',
    datastore: oneOf('kubernetes', 'etcd'),
    network: oneOf('calico', 'none', 'flannel'),
    ipam: oneOf('calico-ipam', 'host-local'),
    imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
    mtu: 'amount',
    global: mapOf('any'),
  };
  return fields(keys, 'datastore', 'network');
}

export function chartDefaults(): Values {
  return { ipam: 'calico-ipam' };
}
