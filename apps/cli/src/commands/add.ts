import { singleLine } from "@tasks/core";
import { defineCommand } from "../frame/command.js";
import { taskIds } from "../frame/values.js";

export default defineCommand({
  arguments: { subject: { help: "What is to be done" } },
  options: {
    description: { short: "d", value: "TEXT", help: "What its taker needs to know" },
    after: { value: "IDS", parse: taskIds, help: "Tasks that must be completed first" },
  },
  examples: ['tasks add "Write the API" --after 1'],
  async run({ subject, description, after }, context) {
    const list = await context.openList();
    const task = await list.create({ subject, description, blockedBy: after });
    return { json: { task }, text: () => `Added #${task.id} ${singleLine(task.subject)}` };
  },
});
