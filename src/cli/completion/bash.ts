import { GROUP_SUMMARIES } from '../specs/spec.ts';
import { type Choices, type CommandNode, spellingsOf } from './model.ts';

function offer({ words, files }: Choices): string {
  return `words='${words.join(' ')}'${files ? ' files=1' : ''}`;
}

function caseFor({ name, children, flags, argument }: CommandNode): string {
  const values = flags.flatMap((flag) => (flag.value ? `${spellingsOf(flag).join('|')}) ${offer(flag.value)} ;;` : []));
  const positional = argument ?? { words: children.map(({ word }) => word), files: false };
  return `    '${name}')
      case $previous in${values.map((line) => `\n        ${line}`).join('')}
        *) if [[ $current == -* ]]; then words='${flags.map(({ long }) => `--${long}`).join(' ')}'; else ${offer(positional)}; fi ;;
      esac ;;`;
}

/** Needs neither the bash-completion package nor a bash newer than 3.2. */
export function bashScript(commandNodes: readonly CommandNode[]): string {
  return `_cnistrap() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} place='' words='' files='' match
  # Bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  if ((COMP_CWORD > 1)); then place=\${COMP_WORDS[1]}; fi
  case $place in ${Object.keys(GROUP_SUMMARIES).join('|')}) if ((COMP_CWORD > 2)); then place="$place \${COMP_WORDS[2]}"; fi ;; esac
  case $place in
${commandNodes.map(caseFor).join('\n')}
  esac
  COMPREPLY=()
  while IFS= read -r match; do COMPREPLY+=("$match"); done < <(
    compgen -W "$words" -- "$current"
    [[ $files ]] && compgen -f -- "$current"
  )
}
complete -o filenames -F _cnistrap cnistrap
`;
}
