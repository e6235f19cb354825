import { defineCommand } from "../framework/command.js";
import { getStatus } from "../live/overview.js";

export default defineCommand({
  details: "This is also what `tasks` does with no command.",
  examples: ["tasks", "tasks status --list website"],
  run: async (_input, context) => getStatus(await context.openList(), context.listOptions),
});
