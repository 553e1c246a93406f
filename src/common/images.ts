export const PROBE_IMAGE = 'busybox:1.37';

/** A name's first part is a host only if it looks like one. */
export function hostOfImage(image: string, otherwise = 'docker.io'): string {
  return /^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? otherwise;
}

export function isIn(image: string, registry: string): boolean {
  return image.startsWith(`${registry}/`);
}

/** Where a mirror holds an image: at the same path, below the mirror's own. */
export function inRegistry(image: string, registry: string | undefined): string {
  if (!registry || isIn(image, registry)) return image;
  const host = hostOfImage(image, '');
  const path = host ? image.slice(host.length + 1) : image;
  return `${registry}/${path.includes('/') || (host && host !== 'docker.io') ? path : `library/${path}`}`;
}
