import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";
import { describeNextStep } from "../work/next-step.js";

export default defineCommand({
  details:
    "This clears the task's hold, stores the answer as a note and sends it to whoever asked.\n" +
    "To see the open questions: tasks list --attention",
  arguments: { id: idArgument, text: { help: "The answer" } },
  examples: ['tasks answer 3 "Yes, but without their names"'],
  async run({ id, text }, context) {
    const list = await context.openList();
    const task = await list.answer(id, text);
    const isWaitingForWorker = task.job !== undefined && task.status === "pending";
    const next = isWaitingForWorker ? describeNextStep(list, task, "To resume it") : [];
    return { json: { task }, text: () => [`Answered ${formatTitle(task)}`, ...next] };
  },
});
