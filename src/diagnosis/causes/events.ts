import { groupBy } from '../../common/collections.ts';
import { textAt } from '../../common/data.ts';
import { identity } from '../../kube/snapshot/reduce.ts';
import { idOf } from '../../manifests/objects.ts';
import type { KubeObject, WarningEvent } from '../../model/index.ts';

export function warningIn(event: KubeObject): WarningEvent {
  const [kind = '', name = '', namespace, uid] = ['kind', 'name', 'namespace', 'uid'].map((field) =>
    textAt(event, 'involvedObject', field),
  );
  const at =
    textAt(event, 'series', 'lastObservedTime') ?? textAt(event, 'lastTimestamp') ?? textAt(event, 'eventTime');
  const [reason = '', message = ''] = [textAt(event, 'reason'), textAt(event, 'message')];
  return { about: idOf({ kind, name, namespace }), uid, reason, message, at: Date.parse(at ?? '') || 0 };
}

/** Finds an object's events, oldest first, leaving out those of an earlier object of the same name. */
export function indexEvents(events: readonly WarningEvent[]): (object: KubeObject) => WarningEvent[] {
  const oldestFirst = events.toSorted((a, b) => a.at - b.at);
  const byObject = groupBy(oldestFirst, ({ about }) => about);
  return (object) => (byObject.get(idOf(object)) ?? []).filter(({ uid }) => !uid || uid === object.metadata.uid);
}

/** An event cut down to its `warning`. */
export function slimEvent(event: KubeObject): KubeObject {
  return { ...identity(event), warning: warningIn(event) };
}

export function warningsOf(events: readonly KubeObject[]): WarningEvent[] {
  return events.map(({ warning }) => warning as WarningEvent);
}
