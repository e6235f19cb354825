import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { nowReady, titleOf } from "../tasks/rows.js";

export default defineCommand({
  details: "Its edges go with it, and its id is never given again. Its text stays in the history.",
  arguments: { id: idArgument },
  options: { purge: { help: "Erase its text from the history too, even if already deleted" } },
  examples: ["tasks delete 3", "tasks delete 3 --purge"],
  async run({ id, purge }, context) {
    const list = await context.openList();
    const { task, unblocked } = await list.delete(id, { purge });
    return {
      json: { deleted: id, task, unblocked },
      text: () => [task ? `Deleted ${titleOf(task)}` : `Purged #${id}`, ...nowReady(unblocked)],
    };
  },
});
