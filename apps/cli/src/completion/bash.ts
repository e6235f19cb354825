import type { Argument } from "../framework/command.js";
import { type Grammar, quoteForShell } from "./grammar.js";

/** Works on the bash 3.2 of macOS, and without the bash-completion package. */
export function renderBashScript(grammars: Grammar[]): string {
  return `_tasks() {
  local current=\${COMP_WORDS[COMP_CWORD]} flags= valued= slot=0 offer= at word option=
  case \${COMP_WORDS[1]} in
${grammars.map(renderFlagsCase).join("\n")}
  esac
  for ((at = 2; at < COMP_CWORD; at++)); do
    word=\${COMP_WORDS[at]}
    if [[ $word == = ]]; then continue
    elif [[ $option ]]; then option=
    elif [[ " $valued " == *" $word "* ]]; then option=$word
    elif [[ $word != -* ]]; then slot=$((slot + 1))
    fi
  done
  [[ $current == = ]] && current=
  if ((COMP_CWORD == 1)); then
    offer=${quoteForShell(`${grammars.map(({ name }) => name).join(" ")} --help --version`)}
  elif [[ ! $option && $current == -* ]]; then
    offer=$flags
  else
    case "\${COMP_WORDS[1]} \${option:-$slot}" in
${grammars.flatMap(renderValueCases).join("\n")}
    esac
  fi
  COMPREPLY=()
  if [[ $offer == / ]]; then
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$current")
  else
    COMPREPLY=($(compgen -W "$offer" -- "$current"))
  fi
}
complete -o filenames -F _tasks tasks`;
}

function renderFlagsCase({ name, options }: Grammar): string {
  const long = options.map(({ flags }) => flags[0]).join(" ");
  const valued = options.flatMap(({ value, flags }) => (value ? flags : [])).join(" ");
  return `    ${name}) flags='${long}' valued='${valued}' ;;`;
}

/** Each is keyed by an option's flags or an argument's position. `/` stands for paths. */
function renderValueCases({ name, options, arguments: positionals }: Grammar): string[] {
  const toCase = (keys: unknown[], { choices, path }: Argument): string[] => {
    const offer = path ? "/" : choices?.join(" ");
    const pattern = keys.map((key) => `'${name} ${key}'`).join(" | ");
    return offer ? [`      ${pattern}) offer=${quoteForShell(offer)} ;;`] : [];
  };
  return [
    ...options.flatMap((option) => toCase(option.flags, option)),
    ...positionals.flatMap((argument, slot) => toCase([slot], argument)),
  ];
}
