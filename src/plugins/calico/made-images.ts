import { textAt } from '../../model/data.ts';
import { since } from './versions.ts';

const HAVE_FIPS_BUILD = ['node', 'cni', 'typha', 'kube-controllers', 'apiserver', 'csi', 'node-driver-registrar'];

/** The image that the operator pulls for a component, unless an ImageSet pins it to a digest. */
export function imageOf(component: string, installation: unknown, version: string | undefined): string {
  const given = (key: string): string | undefined => {
    const text = textAt(installation, key);
    return text === 'UseDefault' ? undefined : text?.replace(/\/$/, '');
  };
  const registry = given('registry') ?? (since(version, '3.30.4') ? 'quay.io' : 'docker.io');
  const fips = given('fipsMode') === 'Enabled' && HAVE_FIPS_BUILD.includes(component) ? '-fips' : '';
  const tag = version ? `:v${version.replace(/^v/, '')}${fips}` : '';
  return `${registry}/${given('imagePath') ?? 'calico'}/${given('imagePrefix') ?? ''}${component}${tag}`;
}
