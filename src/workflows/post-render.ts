import { checkPatched, type RenderedChecks } from '../checks/rendered.ts';
import { passes } from '../common/verdicts.ts';
import type { Verdict } from '../model/findings.ts';
import { patchStream, readStream } from '../patch/stream.ts';

export interface PostRenderResult extends Verdict {
  /** The documents; absent when the stream is refused. */
  texts?: string[];
}

/** Patches a stream and checks it. A stream that is refused yields no manifests at all. */
export async function postRender(
  stream: string,
  options: RenderedChecks & { targets: string[]; strict?: boolean },
): Promise<PostRenderResult> {
  const { targets, strict, ...checks } = options;
  const patched = patchStream(readStream(stream, { slim: true }), {
    targets: [...(checks.profile?.targets ?? []), ...targets],
  });
  const verdict = await checkPatched(patched, checks);
  return { ...verdict, texts: passes(verdict, strict) ? patched.texts : undefined };
}
