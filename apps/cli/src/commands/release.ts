import { singleLine } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { idArgument } from "../tasks/fields.js";
import { titleOf } from "../tasks/rows.js";

export default defineCommand({
  details: "A released task is pending and has no owner. It keeps its notes.",
  arguments: { id: { ...idArgument, optional: true } },
  options: { owner: { value: "NAME", help: "Release every unfinished task of this agent" } },
  examples: ["tasks release 3", "tasks release --owner alice"],
  async run({ id, owner }, context) {
    if (id !== undefined && owner === undefined) {
      const task = await (await context.openList()).release(id);
      return { json: { task }, text: () => `Released ${titleOf(task)}` };
    }
    if (id !== undefined || owner === undefined)
      throw new UsageError("Give either an ID or --owner.");
    const tasks = await (await context.openList()).releaseAll(owner);
    return {
      json: { tasks },
      text: () =>
        tasks.length > 0
          ? tasks.map((task) => `Released ${titleOf(task)}`)
          : `${singleLine(owner)} owns no unfinished task.`,
    };
  },
});
