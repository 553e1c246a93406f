import { textAt } from '../../common/data.ts';
import { absentIfForbidden } from '../../common/errors.ts';
import { isSameRelease } from '../../manifests/ownership.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { Finding } from '../../model/findings.ts';
import type { ReleaseName } from '../../model/helm.ts';
import type { KubeObject, ResourceType } from '../../model/objects.ts';
import { overrideHint } from '../policy.ts';

const HELM_CHART: ResourceType = { apiVersion: 'helm.cattle.io/v1', kind: 'HelmChart' };
const HELM_RELEASE: ResourceType = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease' };
const APPLICATION: ResourceType = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' };

/** The controller that would undo a change to this object, judging by the marks that it leaves. */
function controllerOf({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const flux = (kind: string, prefix: string): string | undefined =>
    labels[`${prefix}/name`] && `Flux (${kind} ${labels[`${prefix}/namespace`]}/${labels[`${prefix}/name`]})`;
  const application =
    annotations['argocd.argoproj.io/tracking-id']?.split(':')[0] ?? labels['argocd.argoproj.io/instance'];
  const addon = annotations['objectset.rio.cattle.io/owner-name'];
  return (
    flux('HelmRelease', 'helm.toolkit.fluxcd.io') ??
    flux('Kustomization', 'kustomize.toolkit.fluxcd.io') ??
    (application && `Argo CD (Application ${application})`) ??
    (addon && `k3s or RKE2 (Addon ${addon})`)
  );
}

function fluxRelease(object: KubeObject): ReleaseName {
  const { name, namespace = '' } = object.metadata;
  const target = textAt(object, 'spec', 'targetNamespace');
  return {
    release: textAt(object, 'spec', 'releaseName') ?? (target ? `${target}-${name}` : name),
    namespace: target ?? namespace,
  };
}

/** Controllers that leave no mark of their own on the objects that they manage. */
async function claimants(
  cluster: Cluster,
  { release, namespace }: ReleaseName,
  live: readonly KubeObject[],
): Promise<string[]> {
  const [charts = [], releases = [], applications = []] = await Promise.all(
    [HELM_CHART, HELM_RELEASE, APPLICATION].map((type) => cluster.list(type).catch(absentIfForbidden)),
  );
  const instances = live.map(({ metadata }) => metadata.labels?.['app.kubernetes.io/instance']);
  const named =
    (title: string) =>
    ({ kind, metadata }: KubeObject): string =>
      `${title} (${kind} ${metadata.namespace}/${metadata.name})`;
  return [
    ...charts
      .filter(
        (each) =>
          each.metadata.name === release &&
          (textAt(each, 'spec', 'targetNamespace') ?? each.metadata.namespace) === namespace,
      )
      .map(named('k3s or RKE2')),
    ...releases.filter((each) => isSameRelease(fluxRelease(each), { release, namespace })).map(named('Flux')),
    ...applications.filter(({ metadata }) => instances.includes(metadata.name)).map(named('Argo CD')),
  ];
}

/** A release that Flux, Argo CD, k3s or RKE2 manages: it would undo a change, or answer it with a reinstall. */
export async function otherControllers(
  cluster: Cluster,
  name: ReleaseName,
  live: readonly KubeObject[],
): Promise<Finding[]> {
  const marked = live.filter(({ kind }) => kind !== 'Namespace').flatMap((object) => controllerOf(object) ?? []);
  return [...new Set([...marked, ...(await claimants(cluster, name, live))])].map((controller) => ({
    rule: 'managed-elsewhere',
    severity: 'error',
    message: `${controller} manages this network plugin.`,
    hint: `Make the change there, or first release it from that controller without deleting anything. ${overrideHint('managed-elsewhere')}`,
  }));
}
