import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";

export default defineCommand({
  details: "Notes keep their author and time, and whoever claims the task next is shown them.",
  arguments: { id: idArgument, text: { help: "The note" } },
  examples: ['tasks note 3 "The staging database is read-only"', 'tasks note 3 -- "-O2 breaks it"'],
  async run({ id, text }, context) {
    const list = await context.openList();
    const task = await list.note(id, text);
    return { json: { task }, text: () => `Added a note to ${formatTitle(task)}` };
  },
});
