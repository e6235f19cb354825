import { defineCommand, exitCodes } from "../framework/command.js";
import { statusLine } from "../runs/run-table.js";
import { runArgument, runtimeOf } from "../runs/runtime.js";

export default defineCommand({
  details: "It sends TERM, then KILL after 2 s, and returns when every process of the run is dead.",
  arguments: { run: runArgument },
  examples: ["tasks stop b3kf9x2ma"],
  async run({ run: id }, context) {
    const { run } = await runtimeOf(context.settings).stopTask(id);
    const mayStillRun =
      run.survivors !== undefined || (run.status === "killed" && run.error !== undefined);
    return {
      json: { run },
      text: () => statusLine(run),
      exitCode: mayStillRun ? exitCodes.failed : exitCodes.done,
    };
  },
});
