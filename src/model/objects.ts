export interface ResourceType {
  apiVersion: string;
  kind: string;
}

export interface ObjectRef extends ResourceType {
  name: string;
  namespace?: string;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: (ResourceType & { name: string; uid?: string; controller?: boolean })[];
  managedFields?: { manager?: string; subresource?: string; time?: string; fieldsV1?: unknown }[];
}

export interface KubeObject extends ResourceType {
  metadata: ObjectMeta;
  [field: string]: unknown;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}
