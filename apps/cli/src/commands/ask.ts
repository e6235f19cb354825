import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";

export default defineCommand({
  details:
    "The task is on hold until a person runs `tasks answer`. The answer arrives in your inbox.\n" +
    "Under `tasks work`, end your turn after asking: you are resumed with the answer.",
  arguments: { id: idArgument, question: { help: "The question" } },
  examples: ['tasks ask 3 "Should deleted users keep their posts?"'],
  async run({ id, question }, context) {
    const list = await context.openList();
    const task = await list.ask(id, question);
    const next = task.claim?.supervised
      ? "End your turn now. Your work is kept, and you will be resumed with the answer."
      : `It is on hold until a person runs: tasks answer ${id} TEXT`;
    return { json: { task }, text: () => [`Asked a question on ${formatTitle(task)}`, next] };
  },
});
