// Kubernetes' rules for names.

const LABEL_NAME = '[A-Za-z\\d]([\\w.-]{0,61}[A-Za-z\\d])?';
const SUBDOMAIN = '[a-z\\d]([a-z\\d.-]{0,251}[a-z\\d])?';

export const OBJECT_NAME = new RegExp(`^${SUBDOMAIN}$`);
export const LABEL_KEY = new RegExp(`^(${SUBDOMAIN}/)?${LABEL_NAME}$`);
export const LABEL_VALUE = new RegExp(`^(${LABEL_NAME})?$`);

/** `Kind/name` or `Kind/namespace/name`, as a person names a workload. */
export const WORKLOAD_NAME = /^[A-Za-z]+(\/[^/\s]+){1,2}$/;
