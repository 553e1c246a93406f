import { mappingsAt, textAt } from '../common/data.ts';
import { absentIfNotFound } from '../common/errors.ts';
import { groupOf } from '../manifests/objects.ts';
import type { ResourceType, ServedResource } from '../model/index.ts';
import type { RetryPolicy, Transport } from './transport.ts';

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[];
}

function rootOf(type: ResourceType): string {
  return `${groupOf(type) ? '/apis' : '/api'}/${type.apiVersion}`;
}

export function pathOf(type: ResourceType & { namespace?: string; name?: string }, resource: ServedResource): string {
  const scope = resource.namespaced && type.namespace ? `/namespaces/${encodeURIComponent(type.namespace)}` : '';
  return `${rootOf(type)}${scope}/${resource.plural}${type.name ? `/${encodeURIComponent(type.name)}` : ''}`;
}

/** Which kinds the server has. A kind that is found is remembered; one that is not may appear at any moment. */
export class Discovery {
  readonly #transport: Transport;
  readonly #found = new Map<string, ServedResource>();
  readonly #asking = new Map<string, Promise<void>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async resource(type: ResourceType, retryPolicy: RetryPolicy): Promise<ServedResource | undefined> {
    const { apiVersion, kind } = type;
    const key = `${apiVersion} ${kind}`;
    if (!this.#found.has(key)) {
      const asking = this.#asking.get(apiVersion) ?? this.#ask(type, retryPolicy);
      this.#asking.set(apiVersion, asking);
      await asking.finally(() => this.#asking.delete(apiVersion));
    }
    return this.#found.get(key);
  }

  async #ask(type: ResourceType, retryPolicy: RetryPolicy): Promise<void> {
    const list = await this.#transport.json<ResourceList>({ path: rootOf(type) }, retryPolicy).catch(absentIfNotFound);
    for (const { name, kind, namespaced } of list?.resources ?? []) {
      if (!name.includes('/')) this.#found.set(`${type.apiVersion} ${kind}`, { plural: name, namespaced });
    }
  }
}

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
export async function readCapabilities(transport: Transport, retryPolicy: RetryPolicy): Promise<string[]> {
  const answers = await Promise.all(
    ['/api', '/apis'].map((path) => transport.json({ path, accept: WITH_KINDS }, retryPolicy)),
  );
  return [...new Set(['v1', ...answers.flatMap(entriesIn)])];
}
