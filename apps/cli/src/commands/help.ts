import { defineCommand } from "../framework/command.js";
import { helpOf } from "../framework/help.js";

export default defineCommand({
  arguments: { command: { optional: true, help: "The command to explain" } },
  examples: ["tasks help claim"],
  run: ({ command }) => helpOf(command),
});
