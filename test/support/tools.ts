import type { HelmMajor } from '../lab/tools/index.ts';

export { clientEnvironment } from '../lab/environment.ts';
export { type HelmMajor, helmPath, toolPath } from '../lab/tools/index.ts';

export const helmMajors: HelmMajor[] = [3, 4];
