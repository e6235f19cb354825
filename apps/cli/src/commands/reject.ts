import { rejectTask } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";
import { describeNextStep } from "../work/next-step.js";

export default defineCommand({
  details:
    "The agent gets the reason in the session that did the work. Its repair is reviewed again.",
  arguments: { id: idArgument, text: { help: "What has to change" } },
  examples: ['tasks reject 3 "Use 302, so that visits are counted"'],
  async run({ id, text }, context) {
    const list = await context.openList();
    const task = await rejectTask({ list, id, reason: text });
    return {
      json: { task },
      text: () => [
        `Rejected ${formatTitle(task)}`,
        ...describeNextStep(list, task, "To have it repaired"),
      ],
    };
  },
});
