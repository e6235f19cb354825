import { defineCommand } from "../framework/command.js";
import { fieldOptions } from "../tasks/fields.js";
import { describeBlockers, formatTitle, joinFacts } from "../tasks/rows.js";

export default defineCommand({
  arguments: { subject: { help: 'A short title, such as "Write the API"' } },
  options: {
    ...fieldOptions,
    plan: { help: "Make it a plan: a goal whose subtasks land on a branch of its own" },
  },
  examples: [
    'tasks add "Design the schema"',
    'tasks add "Write the API" --after 1 -p 1 --label backend -d "REST, with paging"',
    'tasks add "Dark theme" --plan -d "Every page follows the system theme"',
  ],
  async run({ after, before, label, plan, ...fields }, context) {
    const list = await context.openList();
    const task = await list.create({
      ...fields,
      blockedBy: after?.flat(),
      blocks: before?.flat(),
      labels: label,
      isPlan: plan,
    });
    return {
      json: { task },
      text: () => [
        joinFacts([`Added ${formatTitle(task)}`, ...describeBlockers(task)]),
        ...(plan ? [`Its branch is ${task.branch}. Add its tasks with --parent ${task.id}.`] : []),
      ],
    };
  },
});
