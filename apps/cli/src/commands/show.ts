import { defineCommand } from "../framework/command.js";
import { CommandError } from "../framework/errors.js";
import { formatDetails } from "../tasks/detail.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";

export default defineCommand({
  arguments: { id: idArgument },
  examples: ["tasks show 3"],
  async run({ id }, context) {
    const list = await context.openList();
    const task = await list.get(id);
    if (!task) {
      const message = `There is no task #${id} in the list ${list.settings.list}.`;
      throw new CommandError("task_not_found", `${message} See: tasks list`);
    }
    return { json: { task }, text: () => [formatTitle(task), ...formatDetails(task)] };
  },
});
