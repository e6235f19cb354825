import { defineCommand } from "../framework/command.js";
import { flattenIds, forceOption, idsArgument } from "../tasks/fields.js";
import { updateOutcome } from "../tasks/update-outcome.js";

export default defineCommand({
  details: "Several tasks are completed together, or none is.",
  arguments: { ids: idsArgument },
  options: {
    result: {
      short: "r",
      value: "TEXT",
      help: "The outcome, passed to the tasks that depend on it",
    },
    force: forceOption,
  },
  examples: ['tasks done 1 --result "Three tables; see db/schema.sql"', "tasks done 2,3"],
  async run({ ids, ...options }, context) {
    const changes = { status: "completed", ...options } as const;
    const updates = flattenIds(ids).map((id) => ({ id, changes }));
    const list = await context.openList();
    return updateOutcome(await list.updateMany(updates));
  },
});
