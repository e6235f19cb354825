import { defineCommand } from "../framework/command.js";
import { fieldOptions } from "../tasks/fields.js";
import { describeBlockers, formatTitle, joinFacts } from "../tasks/rows.js";

export default defineCommand({
  arguments: { subject: { help: 'A short title, such as "Write the API"' } },
  options: fieldOptions,
  examples: [
    'tasks add "Design the schema"',
    'tasks add "Write the API" --after 1 -p 1 --label backend -d "REST, with paging"',
  ],
  async run({ after, before, label, ...fields }, context) {
    const list = await context.openList();
    const task = await list.create({
      ...fields,
      blockedBy: after?.flat(),
      blocks: before?.flat(),
      labels: label,
    });
    return {
      json: { task },
      text: () => joinFacts([`Added ${formatTitle(task)}`, ...describeBlockers(task)]),
    };
  },
});
