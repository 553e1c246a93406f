import { dig, isMapping, listAt, mappingsAt, textAt } from '../common/data.ts';
import { groupOf, idOf } from '../manifests/objects.ts';
import type { KubeObject, Values } from '../model/index.ts';
import { matchesSelector } from './selectors.ts';
import { type Named, serviceOfWebhook } from './snapshot/parts.ts';

type Labels = Record<string, string> | undefined;

export interface AdmissionRequest {
  operation: 'CREATE' | 'UPDATE';
  apiVersion: string;
  /** As in `pods` or `nodes/status`. */
  resource: string;
  labels?: Labels;
  /** Of the object's namespace, or of the Namespace itself; absent for any other cluster-wide object. */
  namespaceLabels?: Labels;
}

/** A webhook whose failure fails the request. */
export interface Webhook {
  /** The id of its configuration. */
  object: string;
  name: string;
  /** Absent when it is called at a URL. */
  service?: Named;
  /** It has match conditions, which may well spare a request. */
  conditional: boolean;
  webhook: Values;
}

export function failClosedWebhooks(configurations: readonly KubeObject[]): Webhook[] {
  return configurations
    .filter(({ kind }) => kind.endsWith('WebhookConfiguration'))
    .flatMap((configuration) =>
      mappingsAt(configuration, 'webhooks')
        .filter(({ failurePolicy }) => failurePolicy !== 'Ignore')
        .map((webhook) => ({
          object: idOf({ kind: configuration.kind, name: configuration.metadata.name }),
          name: textAt(webhook, 'name') ?? '',
          service: serviceOfWebhook(webhook),
          conditional: mappingsAt(webhook, 'matchConditions').length > 0,
          webhook,
        })),
    );
}

function coversResource(pattern: unknown, resource: string): boolean {
  const [wanted, wantedPart = ''] = String(pattern).split('/');
  const [name, part = ''] = resource.split('/');
  return (wanted === '*' || wanted === name) && (wantedPart === '*' || wantedPart === part);
}

function coversRequest(rule: Values, request: AdmissionRequest): boolean {
  const allows = (field: string, value: string): boolean =>
    listAt(rule, field).some((each) => each === '*' || each === value);
  const namespaced = request.namespaceLabels !== undefined && request.resource !== 'namespaces';
  return (
    allows('operations', request.operation) &&
    allows('apiGroups', groupOf({ apiVersion: request.apiVersion, kind: '' })) &&
    allows('apiVersions', request.apiVersion.split('/').at(-1) ?? '') &&
    listAt(rule, 'resources').some((pattern) => coversResource(pattern, request.resource)) &&
    rule.scope !== (namespaced ? 'Cluster' : 'Namespaced')
  );
}

/** Whether the API server calls a webhook for a request, match conditions aside. */
export function intercepts({ webhook }: Webhook, request: AdmissionRequest): boolean {
  const selects = (field: string, labels: Labels): boolean => {
    const selector = dig(webhook, field);
    return !isMapping(selector) || matchesSelector(labels, selector);
  };
  return (
    !request.resource.endsWith('webhookconfigurations') &&
    mappingsAt(webhook, 'rules').some((rule) => coversRequest(rule, request)) &&
    selects('objectSelector', request.labels) &&
    (request.namespaceLabels === undefined || selects('namespaceSelector', request.namespaceLabels))
  );
}
