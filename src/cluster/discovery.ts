import type { ServedResource } from '../model/cluster.ts';
import { absentIfNotFound } from '../model/errors.ts';
import { groupOf, type ResourceType } from '../model/objects.ts';
import type { Patience, Transport } from './transport.ts';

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

  async resource(type: ResourceType, patience: Patience): Promise<ServedResource | undefined> {
    const { apiVersion, kind } = type;
    const key = `${apiVersion} ${kind}`;
    if (!this.#found.has(key)) {
      const asking = this.#asking.get(apiVersion) ?? this.#ask(type, patience);
      this.#asking.set(apiVersion, asking);
      await asking.finally(() => this.#asking.delete(apiVersion));
    }
    return this.#found.get(key);
  }

  async #ask(type: ResourceType, patience: Patience): Promise<void> {
    const list = await this.#transport.json<ResourceList>({ path: rootOf(type) }, patience).catch(absentIfNotFound);
    for (const { name, kind, namespaced } of list?.resources ?? []) {
      if (!name.includes('/')) this.#found.set(`${type.apiVersion} ${kind}`, { plural: name, namespaced });
    }
  }
}
