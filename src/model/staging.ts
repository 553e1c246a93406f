import type { Query } from './cluster.ts';
import type { Finding } from './findings.ts';
import type { Transition } from './lifecycle.ts';
import type { KubeObject, ObjectRef, ResourceType } from './objects.ts';
import type { Reach } from './plan.ts';
import type { HandOver } from './record.ts';
import type { Values } from './values.ts';

/** A write ahead of the release, which makes the new way work while the old one still does. */
export interface InterimWrite {
  does: string;
  reach: Reach;
  ref: ObjectRef;
  patch: Values;
}

/** A write that the operator would make, if it could. With neither `patch` nor `create`, it deletes. */
export interface Repair {
  ref: ObjectRef;
  patch?: Values;
  create?: KubeObject;
  says: string;
}

/** What the API server refuses of everyone, as the spec of a ValidatingAdmissionPolicy. */
export interface Fence {
  policy(objects: readonly KubeObject[]): Values | undefined;
  /** The annotations with which it lets this change of an object pass. */
  permit(before: KubeObject, after: KubeObject): Record<string, string> | undefined;
}

/** A setting that makes a change safer, and lasts only as long as the change. */
export interface Precaution {
  does: string;
  isDue(transition: Transition): boolean;
  /** How long the agents need to take it up. */
  settleMs: number;
  /** What it is written to. */
  queries: Query[];
  take(object: KubeObject): Repair | undefined;
  drop(object: KubeObject): Repair | undefined;
}

/** How a plugin changes a running network. */
export interface Staging {
  interim?(transition: Transition): InterimWrite[];
  /** The same for an undo: a patch that a custom resource gets before its earlier content. */
  firstOfUndo?(live: KubeObject, earlier: KubeObject): Values | undefined;
  precaution?: Precaution;
  /** Whether the plugin has no way back from this change. */
  isOneWay?(transition: Transition): boolean;
  /** A ConfigMap's data with the defaults spelled out, where an agent would otherwise keep what it finds on its node. */
  spelledOut?(configMap: KubeObject): Values | undefined;
  /** The agents that the operator will make of these objects, as far as their way of rolling goes. */
  agentsFrom?(objects: readonly KubeObject[]): KubeObject[];
  /** Whether the first agent of the new template cannot turn Ready before there is a second. */
  needsPeer?(before: KubeObject, after: KubeObject): boolean;
  /** What the operator derives from these objects and has yet to write. It deletes only what `mayDelete`. */
  derived?(objects: readonly KubeObject[], mayDelete: (object: KubeObject) => boolean): Repair[];
  /** Objects that the operator makes by itself, and to which a release can add settings. */
  shared?: (Pick<ResourceType, 'kind'> & { name: string })[];
  /** A custom resource without those of the operator's defaults that its other settings contradict. */
  withoutStaleDefaults?(object: KubeObject, wanted: KubeObject): KubeObject;
  fence?: Fence;
}

/** What did not work before a change, and so is not held against it. */
export interface Baseline {
  nodes: string[];
  /** Those of them on which no probe started. */
  dead: string[];
  /** The names of the checks that did not pass, and the messages of what was found. */
  unproven: string[];
  faults: string[];
}

export interface AgentBefore {
  ref: ObjectRef;
  /** The digest of its pod template, that template's images, and the mark of its last restart. */
  template: string;
  images: string[];
  restartedAt?: string;
  /** Some of its pods were of a template before that one. */
  isRolling: boolean;
  /** The nodes on which it was down. */
  down: string[];
}

/** All that finishing or undoing a change takes. It exists from the change's first write until its end. */
export interface UndoPoint {
  /** Tells one change from the next. */
  openedAt: string;
  phase: NonNullable<HandOver['phase']>;
  release: string;
  namespace: string;
  /** The revision to return to, and the uid of its Secret. Absent where there was none under this name. */
  revision?: number;
  revisionUid?: string;
  record?: HandOver;
  /** The version that ran, where the change raises it. */
  raisedFrom?: string;
  /** Of the release that the change deploys, and the revision that it returns to if it is a rollback. */
  fingerprint: string;
  rollbackTo?: number;
  /** What Helm would not put back. An object without `content` did not exist. */
  objects: { ref: ObjectRef; content?: Values }[];
  /** The uids of what the plugin kept outside its release. */
  derived: string[];
  agents: AgentBefore[];
  /** Nodes of the two configurations cannot talk to each other. */
  isUnmixable: boolean;
  hasInterim: boolean;
  /** The plugin has no way back, so the change can only be held. */
  isOneWay?: boolean;
  canary?: string;
  /** Absent where no traffic could be tested. */
  baseline?: Baseline;
  /** Helm's newest revision when the undo began, and the digests of the agents' templates. */
  undoneRevision?: number;
  undoneTemplates?: string[];
  /** Why it is held, or being undone. */
  causes?: Finding[];
}
