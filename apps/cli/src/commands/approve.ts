import { approveTasks } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { flattenIds, idsArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";
import { describeNextStep } from "../work/next-step.js";

export default defineCommand({
  details:
    "A worker then checks the work once more, with what has landed since, and lands it.\nSeveral tasks are approved together, or none is.",
  arguments: { ids: idsArgument },
  examples: ["tasks approve 3", "tasks approve 3,4"],
  async run({ ids }, context) {
    const list = await context.openList();
    const tasks = await approveTasks({ list, ids: flattenIds(ids) });
    return {
      json: { tasks },
      text: () => [
        ...tasks.map((task) => `Approved ${formatTitle(task)}`),
        ...describeNextStep(list, tasks[0], "To land it"),
      ],
    };
  },
});
