import type { Form } from '../installation.ts';
import { argoCd } from './argo-cd.ts';
import { clusterApi } from './cluster-api.ts';
import { flux } from './flux.ts';
import { helmController } from './helm-controller.ts';
import { helmfile } from './helmfile.ts';
import { kustomize } from './kustomize.ts';
import { manifests } from './manifests.ts';
import { umbrella } from './umbrella.ts';
import { values } from './values.ts';

/** The last two take the charts and files that no other form has claimed. */
export const forms: readonly Form[] = [
  flux,
  argoCd,
  kustomize,
  helmfile,
  helmController,
  clusterApi,
  manifests,
  umbrella,
  values,
];
