import { defineCommand } from "../framework/command.js";
import { toArchivedOutcome } from "../tasks/archived.js";

export default defineCommand({
  details: "Archived tasks can still be shown, listed and restored. Ids are not reused.",
  examples: ["tasks reset"],
  async run(_input, context) {
    const list = await context.openList();
    return toArchivedOutcome(await list.reset(), "The list is already empty.");
  },
});
