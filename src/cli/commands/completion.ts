import { badInput, ExitCode } from '../../common/errors.ts';
import { bashScript } from '../completion/bash.ts';
import { fishScript } from '../completion/fish.ts';
import { commandNodes } from '../completion/model.ts';
import { zshScript } from '../completion/zsh.ts';
import type { CommandSpec, Invocation } from '../specs/spec.ts';
import { print } from '../terminal.ts';

const SCRIPTS = new Map(Object.entries({ bash: bashScript, zsh: zshScript, fish: fishScript }));

export async function runCompletion(
  { args: [shell = ''] }: Invocation,
  commands: readonly CommandSpec[],
): Promise<ExitCode> {
  const script = SCRIPTS.get(shell);
  if (!script) {
    const message = `There is no completion for ${JSON.stringify(shell)}.`;
    throw badInput({ rule: 'usage', message, hint: `Use one of: ${[...SCRIPTS.keys()].join(', ')}.` });
  }
  await print(script(commandNodes(commands)));
  return ExitCode.done;
}
