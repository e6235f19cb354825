import { defineCommand } from "../framework/command.js";
import { statusLine } from "../runs/run-table.js";
import { runArgument, runtimeOf } from "../runs/runtime.js";

export default defineCommand({
  arguments: { run: runArgument },
  examples: ["tasks pause b3kf9x2ma"],
  async run({ run: id }, context) {
    const run = await runtimeOf(context.settings).pause(id);
    return { json: { run }, text: () => statusLine(run) };
  },
});
