import { hasStatus } from '../common/errors.ts';
import type { KubeObject, Query } from '../model/index.ts';
import type { Call } from './exchange.ts';
import type { RetryPolicy, Transport } from './transport.ts';

const PAGE_SIZE = 500;
const MOST_RESTARTS = 5;

interface Page<T> {
  items: T[] | null;
  metadata: { continue?: string; resourceVersion: string };
}

export interface Listing<T> {
  items: T[];
  resourceVersion: string;
}

export function metadataOnly(as: string): string {
  return `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;
}

export function selecting<T extends KubeObject>(path: string, query: Query<T>, as: string): Call {
  const { labelSelector, fieldSelector } = query;
  const accept = query.metadataOnly ? metadataOnly(as) : undefined;
  return { path, accept, query: { labelSelector, fieldSelector } };
}

/** Items of a list come without their kind. */
export function received<T extends KubeObject>(item: T, { apiVersion, kind, slim }: Query<T>): T {
  const object = Object.assign(item, { apiVersion, kind });
  return slim ? slim(object) : object;
}

export async function listAll<T extends KubeObject>(
  transport: Transport,
  path: string,
  query: Query<T>,
  retryPolicy: RetryPolicy,
): Promise<Listing<T>> {
  const call = selecting(path, query, 'PartialObjectMetadataList');
  let items: T[] = [];
  let token: string | undefined;
  for (let restarts = 0; ; ) {
    try {
      const paging = { ...call.query, limit: PAGE_SIZE, continue: token };
      const page = await transport.json<Page<T>>({ ...call, query: paging }, retryPolicy);
      items.push(...(page.items ?? []).map((item) => received(item, query)));
      token = page.metadata.continue;
      if (!token) return { items, resourceVersion: page.metadata.resourceVersion };
    } catch (error) {
      // The server has dropped the version that the earlier pages came from.
      if (!hasStatus(error, 410) || ++restarts > MOST_RESTARTS) throw error;
      items = [];
      token = undefined;
    }
  }
}
