import { dig, mappingsAt, textAt } from '../../common/data.ts';
import type { KubeObject, Rendering } from '../../model/index.ts';
import { has } from './versions.ts';
import { imageOf, specOf } from './workloads.ts';

/** The images of what the operator adds only for some settings. */
export function moreImages(rendering: Rendering): [image: string, usedBy: string][] {
  const installation = specOf(rendering, 'Installation');
  const hasWindows = textAt(installation, 'calicoNetwork', 'windowsDataplane') === 'HNS';
  const ownCni = (textAt(installation, 'cni', 'type') ?? 'Calico') === 'Calico';
  const isNative = rendering.objects.some(({ metadata }) => metadata.name === 'ippools.projectcalico.org');
  const components: [component: string, usedBy: string, isUsed: unknown][] = [
    ['key-cert-provisioner', 'certificateManagement', dig(installation, 'certificateManagement')],
    ['node-windows', 'DaemonSet/calico-system/calico-node-windows', hasWindows],
    ['cni-windows', 'DaemonSet/calico-system/calico-node-windows', hasWindows && ownCni],
    [
      'webhooks',
      'Deployment/calico-system/calico-webhooks',
      isNative && specOf(rendering, 'APIServer') && has('separateCrds', rendering.version),
    ],
  ];
  return components.flatMap(([component, usedBy, isUsed]): [string, string][] =>
    isUsed ? [[imageOf(component, installation, rendering.version), usedBy]] : [],
  );
}

/** With an ImageSet for its version, the operator pulls by digest. */
export function pinned(image: string, objects: readonly KubeObject[]): string {
  const [, repository, name = '', tag] = /^(.*\/([^/:]+)):(v[\d.]+)/.exec(image) ?? [];
  const imageSet = objects.find(({ kind, metadata }) => kind === 'ImageSet' && metadata.name === `calico-${tag}`);
  const prefix =
    textAt(
      objects.find(({ kind }) => kind === 'Installation'),
      'spec',
      'imagePrefix',
    ) ?? '';
  const entry = mappingsAt(imageSet, 'spec', 'images').find(
    (each) => each.image === `calico/${name.slice(prefix.length)}`,
  );
  return entry ? `${repository}@${entry.digest}` : image;
}
