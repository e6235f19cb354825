import { stages, statuses } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { taskId } from "../framework/values.js";
import { statusOption } from "../tasks/fields.js";
import { pageOptions, resolveLimit, toPageOutcome } from "../tasks/page.js";

export default defineCommand({
  options: {
    status: statusOption(statuses, "Only this status"),
    stage: { value: "STAGE", choices: stages, help: "Only this stage" },
    attention: { help: "Only tasks that need a person: questions, reviews, failures, holds" },
    owner: { value: "NAME", help: 'Only this owner\'s; "" for tasks with none' },
    label: { short: "l", value: "LABEL", help: "Only tasks with this label" },
    parent: { value: "ID", parse: taskId, help: "Only this task's subtasks" },
    search: {
      value: "TEXT",
      help: "All these words, in the subject, description, notes or result",
    },
    archived: { help: "List archived tasks instead" },
    ...pageOptions,
  },
  examples: [
    "tasks list --stage blocked",
    "tasks list --attention",
    'tasks list --search "rate limit" --all',
  ],
  async run({ limit, all, ...query }, context) {
    const rows = resolveLimit({ limit, all });
    const list = await context.openList();
    const page = await list.list({ ...query, limit: rows });
    const isFiltered = Object.keys(query).length > 0;
    const whenEmpty = isFiltered
      ? "No task matches."
      : 'No tasks yet. Add one: tasks add "SUBJECT"';
    return toPageOutcome(page, { offset: query.offset, whenEmpty });
  },
});
