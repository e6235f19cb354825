import { defineCommand } from "../framework/command.js";
import { getHelp } from "../framework/help.js";

export default defineCommand({
  arguments: { command: { optional: true, help: "The command to explain" } },
  examples: ["tasks help claim"],
  run: ({ command }) => getHelp(command),
});
