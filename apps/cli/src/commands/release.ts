import { singleLine, type Task } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { flattenIds, idsArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";

export default defineCommand({
  details:
    "A released task is pending and has no owner. It keeps its notes.\n" +
    "Several tasks are released together, or none is.",
  arguments: { ids: { ...idsArgument, optional: true } },
  options: { owner: { value: "NAME", help: "Release every unfinished task of this agent" } },
  examples: ["tasks release 3", "tasks release 3,4", "tasks release --owner alice"],
  async run({ ids: groups, owner }, context) {
    const hasIds = groups.length > 0;
    if (hasIds === (owner !== undefined)) throw new UsageError("Give either an ID or --owner.");
    if (owner !== undefined) {
      const tasks = await (await context.openList()).releaseAll(owner);
      const none = `${singleLine(owner)} owns no unfinished task.`;
      return { json: { tasks }, text: () => (tasks.length > 0 ? tasks.map(formatRelease) : none) };
    }
    const ids = flattenIds(groups);
    const tasks = await (await context.openList()).releaseMany(ids);
    return {
      json: tasks.length === 1 ? { task: tasks[0] } : { tasks },
      text: () => tasks.map(formatRelease),
    };
  },
});

function formatRelease(task: Task): string {
  // An agent under a worker can only ask for its task to be released.
  return task.status === "in_progress"
    ? `Recorded that you gave back ${formatTitle(task)}. Its worker takes it back when you stop.`
    : `Released ${formatTitle(task)}`;
}
