import { mappingsAt, textAt } from '../model/data.ts';
import type { Patience, Transport } from './transport.ts';

// Servers before Kubernetes 1.30 answer with the second form, which names no kinds.
const WITH_KINDS = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json';

function entriesIn(discovery: unknown): string[] {
  const plain = mappingsAt(discovery, 'groups').flatMap((group) => mappingsAt(group, 'versions'));
  const withKinds = mappingsAt(discovery, 'items').flatMap((group) =>
    mappingsAt(group, 'versions').flatMap((version) => {
      const apiVersion = [textAt(group, 'metadata', 'name'), version.version].filter(Boolean).join('/');
      const kinds = mappingsAt(version, 'resources').flatMap((each) => textAt(each, 'responseKind', 'kind') ?? []);
      return [apiVersion, ...kinds.map((kind) => `${apiVersion}/${kind}`)];
    }),
  );
  return [...plain.map(({ groupVersion }) => String(groupVersion)), ...withKinds];
}

/** What Helm puts into `.Capabilities.APIVersions`: each `group/version`, and each `group/version/Kind`. */
export async function readCapabilities(transport: Transport, patience: Patience): Promise<string[]> {
  const answers = await Promise.all(
    ['/api', '/apis'].map((path) => transport.json({ path, accept: WITH_KINDS }, patience)),
  );
  return [...new Set(['v1', ...answers.flatMap(entriesIn)])];
}
