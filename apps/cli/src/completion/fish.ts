import type { Argument } from "../framework/command.js";
import { type Grammar, quoteForShell } from "./grammar.js";

export function renderFishScript(grammars: Grammar[]): string {
  return `# Whether the command is the first argument and, if given, the second counts its arguments so far.
function __tasks_at
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; or return
    set -q argv[2]; or return 0
    set -l slot 0
    set -l is_value 0
    for word in $words[3..]
        if test $is_value = 1
            set is_value 0
        else if contains -- $word $argv[3..]
            set is_value 1
        else if not string match -q -- '-*' $word
            set slot (math $slot + 1)
        end
    end
    test $slot = $argv[2]
end

complete -c tasks -f
${grammars.flatMap(toRules).join("\n")}`;
}

function toRules({ name, summary, options, arguments: positionals }: Grammar): string[] {
  const valued = options.flatMap(({ value, flags }) => (value ? flags : []));
  const rules = [
    `-n __fish_use_subcommand -a ${name} -d ${quoteForShell(summary)}`,
    ...options.map((option) => {
      const flags = option.flags.map((flag) =>
        flag.replace(/^--?/, (dashes) => (dashes === "--" ? "-l " : "-s ")),
      );
      const value = option.value ? ` -r ${toValueFlags(option) ?? "-f"}` : "";
      return `-n '__tasks_at ${name}' ${flags.join(" ")}${value} -d ${quoteForShell(option.help)}`;
    }),
    ...positionals.flatMap((argument, slot) => {
      const values = toValueFlags(argument);
      return values ? `-n '__tasks_at ${name} ${slot} ${valued.join(" ")}' ${values}` : [];
    }),
  ];
  return rules.map((rule) => `complete -c tasks ${rule}`);
}

function toValueFlags({ choices, path }: Argument): string | undefined {
  return path ? "-F" : choices && `-f -a ${quoteForShell(choices.join(" "))}`;
}
