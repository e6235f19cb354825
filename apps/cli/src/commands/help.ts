import { type Command, defineCommand } from "../framework/command.js";
import type { CommandGroups } from "../framework/command-groups.js";
import { getHelp } from "../framework/help.js";

/** Takes the commands as an argument, since importing their table would be circular. */
export default function createHelpCommand(groups: CommandGroups): Command {
  return defineCommand({
    arguments: { command: { optional: true, help: "The command to explain" } },
    examples: ["tasks help claim"],
    run: ({ command }) => getHelp(groups, command),
  });
}
