import { type Argument, listOptions, type Option, toFlag } from "../framework/command.js";
import { type CommandGroups, indexByName } from "../framework/command-groups.js";

/** What can be typed after one command's name. */
export interface Grammar {
  name: string;
  summary: string;
  arguments: Argument[];
  options: (Option & { flags: string[] })[];
}

export function loadGrammar(groups: CommandGroups): Promise<Grammar[]> {
  const commandTable = indexByName(groups);
  const grammars = [...commandTable].map(async ([name, { summary, load }]): Promise<Grammar> => {
    const command = (await load()).default;
    const positionals = Object.values(command.arguments ?? {});
    const choices = [...commandTable.keys()];
    return {
      name,
      summary,
      arguments: name === "help" ? positionals.map((each) => ({ ...each, choices })) : positionals,
      options: listOptions(command).map(([key, option]) => ({
        ...option,
        flags: option.short ? [toFlag(key), `-${option.short}`] : [toFlag(key)],
      })),
    };
  });
  return Promise.all(grammars);
}

/** One word for bash, zsh or fish. */
export function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", `'"'"'`)}'`;
}
