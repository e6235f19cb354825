import type { Argument } from "../framework/command.js";
import { type Grammar, quoteForShell } from "./grammar.js";

/** Works both when evaluated and when saved as `_tasks` in a folder of `fpath`. */
export function renderZshScript(grammars: Grammar[]): string {
  return `#compdef tasks
_tasks() {
  if ((CURRENT == 2)); then
    local -a names=(
${grammars.map(({ name, summary }) => `      ${quoteForShell(`${name}:${summary}`)}`).join("\n")}
    )
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
${grammars.map(toCase).join("\n")}
  esac
}
if [[ $funcstack[1] == _tasks ]]; then _tasks "$@"; else compdef _tasks tasks; fi`;
}

function toCase({ name, options, arguments: positionals }: Grammar): string {
  const specs = [
    ...options.flatMap((option) =>
      option.flags.map((flag) => {
        const joiner = !option.value ? "" : flag.startsWith("--") ? "=" : "+";
        const value = option.value ? `:${escapeSpec(option.value)}:${toAction(option)}` : "";
        return `${option.many ? "*" : ""}${flag}${joiner}[${escapeSpec(option.help)}]${value}`;
      }),
    ),
    ...positionals.map(
      (each) => `${each.many ? "*" : ""}:${escapeSpec(each.help)}:${toAction(each)}`,
    ),
  ];
  return `    ${name}) _arguments -S \\\n${specs.map((spec) => `      ${quoteForShell(spec)}`).join(" \\\n")} ;;`;
}

function toAction({ choices, path }: Argument): string {
  if (path) return "_files";
  return `(${choices?.join(" ") ?? " "})`;
}

function escapeSpec(text: string): string {
  return text.replace(/[\\[\]:]/g, "\\$&");
}
