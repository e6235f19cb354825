import type { Argument } from "../framework/command.js";
import { type Grammar, shellQuoted } from "./grammar.js";

/** Works both when evaluated and when saved as `_tasks` in a folder of `fpath`. */
export function zshScript(grammars: Grammar[]): string {
  return `#compdef tasks
_tasks() {
  if ((CURRENT == 2)); then
    local -a names=(
${grammars.map(({ name, summary }) => `      ${shellQuoted(`${name}:${summary}`)}`).join("\n")}
    )
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
${grammars.map(caseOf).join("\n")}
  esac
}
if [[ $funcstack[1] == _tasks ]]; then _tasks "$@"; else compdef _tasks tasks; fi`;
}

function caseOf({ name, options, arguments: positionals }: Grammar): string {
  const specs = [
    ...options.flatMap((option) =>
      option.flags.map((flag) => {
        const joiner = !option.value ? "" : flag.startsWith("--") ? "=" : "+";
        const value = option.value ? `:${escaped(option.value)}:${actionOf(option)}` : "";
        return `${option.many ? "*" : ""}${flag}${joiner}[${escaped(option.help)}]${value}`;
      }),
    ),
    ...positionals.map((each) => `${each.many ? "*" : ""}:${escaped(each.help)}:${actionOf(each)}`),
  ];
  return `    ${name}) _arguments -S \\\n${specs.map((spec) => `      ${shellQuoted(spec)}`).join(" \\\n")} ;;`;
}

function actionOf({ choices, path }: Argument): string {
  if (path) return "_files";
  return `(${choices?.join(" ") ?? " "})`;
}

function escaped(text: string): string {
  return text.replace(/[\\[\]:]/g, "\\$&");
}
