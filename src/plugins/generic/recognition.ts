import { mountsCniFolder } from '../../manifests/host-folders.ts';
import type { Recognition } from '../../model/plugin.ts';

export const recognition: Recognition = {
  chartNames: [],
  isBootstrapWorkload: mountsCniFolder,
  isAgent: (workload) => workload.kind === 'DaemonSet' && mountsCniFolder(workload),
  taints: [],
};
