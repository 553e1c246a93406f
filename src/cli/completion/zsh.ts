import { shellCommand } from '../../common/text.ts';
import type { Choices, CommandNode, Flag } from './model.ts';

function action({ words, files }: Choices): string {
  if (words.length === 0) return files ? '_files' : ' ';
  return files ? `{compadd ${words.join(' ')}; _files}` : `(${words.join(' ')})`;
}

function specsFor({ long, short, description, repeats, value }: Flag): string[] {
  const rest = `[${description.replace(/[[\]:\\]/g, '\\$&')}]${value ? `:${long}:${action(value)}` : ''}`;
  const spellings = [`--${long}${value ? '=' : ''}`, ...(short ? [`-${short}${value ? '+' : ''}`] : [])];
  return spellings.map((spelling) => `${repeats ? '*' : ''}${spelling}${rest}`);
}

function bodyFor({ children, flags, argument }: CommandNode): string {
  if (children.length > 0) {
    const entries = shellCommand(children.map(({ word, summary }) => `${word}:${summary}`));
    return `local -a names=(${entries}); _describe command names`;
  }
  const specs = [...flags.flatMap(specsFor), ...(argument ? [`*:argument:${action(argument)}`] : [])];
  return `_arguments ${specs.map((spec) => `\\\n      ${shellCommand([spec])}`).join(' ')}`;
}

/** Works both sourced and as the file `_cnistrap` in a folder of `fpath`. */
export function zshScript(commandNodes: readonly CommandNode[]): string {
  const parents = commandNodes.flatMap(({ name, children }) => (children.length > 0 ? `'${name}'` : []));
  return `#compdef cnistrap
_cnistrap() {
  local place=''
  while ((CURRENT > 2)) && [[ $place == (${parents.join('|')}) ]]; do
    place=\${place:+$place }$words[2]
    shift words
    ((CURRENT--))
  done
  case $place in
${commandNodes.map((node) => `    '${node.name}') ${bodyFor(node)} ;;`).join('\n')}
  esac
}
if [[ $funcstack[1] == _cnistrap ]]; then _cnistrap "$@"; else compdef _cnistrap cnistrap; fi
`;
}
