import { defineCommand } from "../framework/command.js";
import { toArchivedOutcome } from "../tasks/archived.js";

export default defineCommand({
  details: "Archived tasks can still be shown, listed and restored.",
  examples: ["tasks archive"],
  async run(_input, context) {
    const list = await context.openList();
    return toArchivedOutcome(await list.archive(), "No completed task to archive.");
  },
});
