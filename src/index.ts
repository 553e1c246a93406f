import { namedChoices, policyOf } from './cli/inputs/options.ts';
import { profileSource } from './cli/inputs/profiles.ts';
import type { ClusterFacts, Verdict } from './model/index.ts';
import { NO_OVERRIDES } from './plugins/catalogue.ts';
import { postRender as patchAndCheck } from './release/post-render.ts';
import { readValues } from './values/read.ts';
import { type ValuesSet, validate } from './workflows/validate.ts';

export { CnistrapError, ExitCode } from './common/errors.ts';
export type { Finding, NotChecked, Severity, Verdict } from './model/findings.ts';
export type { ClusterFacts } from './model/snapshot.ts';

export interface CheckOptions {
  /** A built-in profile's name, or a profile file's path. */
  profile?: string;
  /** The plugin's version. */
  version?: string;
  facts?: ClusterFacts;
  /** Fail on warnings too. */
  strict?: boolean;
}

export interface CheckResult extends Verdict {
  ok: boolean;
}

/** Patches and checks rendered manifests. `manifests` is absent unless `ok`. Unreadable input throws `CnistrapError`. */
export async function postRender(
  stream: string,
  options: CheckOptions & { targets?: string[] } = {},
): Promise<CheckResult & { manifests?: string }> {
  const { version, facts = {}, strict, targets = [] } = options;
  const { texts, ...verdict } = patchAndCheck(stream, {
    profile: options.profile === undefined ? undefined : await profileSource.load(options.profile),
    builtIn: profileSource.builtIn,
    version: version ? { text: version } : undefined,
    policy: { ...NO_OVERRIDES, strict },
    facts,
    targets,
  });
  return { ok: texts !== undefined, ...verdict, manifests: texts?.join('') };
}

/** Checks the text of one values file, as `cnistrap validate` does. */
export async function validateValues(
  text: string,
  options: CheckOptions & { file?: string } = {},
): Promise<CheckResult> {
  const { file = 'values.yaml', facts = {}, profile, version, strict } = options;
  const read: ValuesSet['read'] = () => {
    const layers = [readValues(file, text)];
    return { layers, policy: policyOf({ strict }, layers), ...namedChoices({ profile, version }, layers) };
  };
  const { ok, findings, notChecked } = await validate([{ name: file, read }], { profiles: profileSource, facts });
  return { ok, findings, notChecked };
}
