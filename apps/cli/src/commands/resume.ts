import { defineCommand } from "../framework/command.js";
import { formatRunStatus } from "../runs/run-table.js";
import { openRuntime, runArgument } from "../runs/runtime.js";

export default defineCommand({
  arguments: { run: runArgument },
  examples: ["tasks resume b3kf9x2ma"],
  async run({ run: id }, context) {
    const run = await openRuntime(context.settings).resume(id);
    return { json: { run }, text: () => formatRunStatus(run) };
  },
});
