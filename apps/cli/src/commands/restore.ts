import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";

export default defineCommand({
  arguments: { id: idArgument },
  examples: ["tasks restore 3"],
  async run({ id }, context) {
    const list = await context.openList();
    const task = await list.restore(id);
    return { json: { task }, text: () => `Restored ${formatTitle(task)}` };
  },
});
