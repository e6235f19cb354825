import { formatIds, singleLine } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { revertTask } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";

export default defineCommand({
  details:
    "It adds a commit to the integration branch, if the latest worker's check passes on that commit.\nThe task is then pending and on hold.",
  arguments: { id: idArgument },
  options: { check: { value: "COMMAND", help: "Use this check instead" } },
  examples: ["tasks revert 3"],
  async run({ id, check }, context) {
    const list = await context.openList();
    const runtime = createRuntime({ dir: list.settings.runsFolder });
    context.atEnd(() => runtime.close());
    const revert = await revertTask({ list, runtime, id, check, signal: context.interruption() });
    const { task, commit, branch, dependents } = revert;
    return {
      json: revert,
      text: () => [
        `Reverted ${formatTitle(task)} with commit ${commit.slice(0, 8)} on ${singleLine(branch)}. The task is on hold.`,
        ...(dependents.length > 0
          ? [`These completed tasks depend on it: ${formatIds(dependents, Infinity)}`]
          : []),
      ],
    };
  },
});
