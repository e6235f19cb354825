import { defineCommand, exitCodes } from "../framework/command.js";
import { formatRunStatus } from "../runs/run-table.js";
import { openRuntime, runArgument } from "../runs/runtime.js";

export default defineCommand({
  details: "It sends TERM, then KILL after 2 s, and returns when every process of the run is dead.",
  arguments: { run: runArgument },
  examples: ["tasks stop b3kf9x2ma"],
  async run({ run: id }, context) {
    const { run } = await openRuntime(context.settings).stopTask(id);
    const mayStillRun =
      (run.survivors ?? run.untraceable) !== undefined ||
      (run.status === "killed" && run.error !== undefined);
    return {
      json: { run },
      text: () => formatRunStatus(run),
      exitCode: mayStillRun ? exitCodes.failed : exitCodes.done,
    };
  },
});
