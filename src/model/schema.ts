import type { Values } from './values.ts';

export type JsonType = 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'object';

/** The part of JSON Schema in which keys, types and enums are kept. A mapping is open unless it says otherwise. */
export interface Schema {
  $ref?: string;
  type?: JsonType | JsonType[];
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: false | Schema;
  /** A key that has a `default` is missing only when it is set to null. */
  required?: string[];
  default?: unknown;
}

/** What one version of a chart states about its values. */
export interface ChartFacts {
  /** The keys that name each image, by their values path. */
  images: Record<string, Values>;
  schema: Schema;
}

/** A plugin's folder `data/`, as scripts/generate-data.ts writes it. */
export interface GeneratedData {
  /** By version, oldest first. */
  releases: Record<string, ChartFacts>;
  /** What their schemas refer to. */
  definitions: Record<string, Schema>;
}
