import * as z from 'zod';

export const RECORD_FORMAT_VERSION = 1;

const text = z.string().min(1);
const texts = z.array(z.string());
const taint = z.looseObject({ key: text, effect: text, value: z.string().optional() });
const objects = z.array(z.looseObject({}));

/** What a revision carries of the record: all that says how it was made. Unknown fields are kept for a newer cnistrap. */
export const Recipe = z.looseObject({
  plugin: text,
  profile: text,
  customProfile: z
    .looseObject({ name: text, plugin: text, defaults: z.looseObject({}), targets: texts, ready: objects })
    .optional(),
  version: text.optional(),
  chart: z.looseObject({
    name: text,
    version: text,
    origin: z.enum(['bundled', 'upstream', 'custom']),
    ref: text.optional(),
    repo: text.optional(),
  }),
  toolVersion: text,
  targets: texts,
  userRenderer: z.boolean().optional(),
  taken: z.array(z.object({ what: text, path: text, value: z.unknown() })),
  defaulted: texts.optional(),
  registry: text.optional(),
  subchart: text.optional(),
  taints: z.record(z.string(), z.array(taint)),
  waivers: z.array(z.object({ rule: text, reason: text, path: z.string().optional() })).optional(),
  preview: text.optional(),
  owners: z.array(z.object({ owner: text, owns: text })),
  revision: z.int().optional(),
});

export const RecordFile = Recipe.extend({
  formatVersion: z.literal(RECORD_FORMAT_VERSION),
  release: text,
  namespace: text,
  state: z.enum(['installing', 'rejected', 'awaiting-nodes', 'handed-over', 'uninstalling']),
  revisionUid: text.optional(),
  paused: z.object({ since: text, replicas: z.int().nonnegative() }).optional(),
  unsynced: z.boolean().optional(),
  crds: texts.optional(),
  provenAt: text.optional(),
  updatedAt: z.iso.datetime(),
});
