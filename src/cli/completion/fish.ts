import { GROUP_SUMMARIES } from '../specs/spec.ts';
import type { Choices, CommandNode, Flag } from './model.ts';

const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

function offer({ words, files }: Choices): string {
  return `${files ? '-F' : '-f'}${words.length > 0 ? ` -a ${quoted(words.join(' '))}` : ''}`;
}

function optionsFor({ long, short, description, value }: Flag): string {
  return `-l ${long}${short ? ` -s ${short}` : ''}${value ? ` -r ${offer(value)}` : ''} -d ${quoted(description)}`;
}

function linesFor({ name, children, flags, argument }: CommandNode): string[] {
  return [
    ...children.map(({ word, summary }) => `-a ${word} -d ${quoted(summary)}`),
    ...flags.map(optionsFor),
    ...(argument ? [offer(argument)] : []),
  ].map((options) => `complete -c cnistrap -n ${quoted(`__cnistrap_at ${name}`.trim())} ${options}`);
}

export function fishScript(commandNodes: readonly CommandNode[]): string {
  return `function __cnistrap_at
    set -l words (commandline -opc)
    set -l place $words[2]
    contains -- "$place" ${Object.keys(GROUP_SUMMARIES).join(' ')}; and set -a place $words[3]
    test "$place" = "$argv"
end
complete -c cnistrap -f
${commandNodes.flatMap(linesFor).join('\n')}
`;
}
