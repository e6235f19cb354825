import { constants } from "node:os";
import { createRuntime } from "@tasks/runtime";
import { WorkError, type WorkSummary, work } from "@tasks/worker";
import { defineCommand, exitCodes } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { getListOptions, repeatCommand } from "../work/command-line.js";
import { toWorkOptions, workOptions } from "../work/options.js";
import { createProgressView } from "../work/progress.js";
import { formatSummary } from "../work/summary.js";

export default defineCommand({
  details: [
    "Claims each task as it becomes ready, gives it to an agent or a command, checks the work and",
    "completes the task. A task that is out of tries goes on hold, and the rest go on.",
    "After Ctrl-C or a crash, the same command goes on where it stopped.",
    "",
    "With workspaces, results merge into an integration branch and your checkout is not touched.",
  ].join("\n"),
  arguments: {
    agentArguments: { many: true, optional: true, help: "After --: the agent's own arguments" },
  },
  options: workOptions,
  examples: [
    "tasks work --agent claude --allow edit",
    'tasks work -j 4 --agent codex --allow edit --allow execute --check "npm test"',
    "tasks work -j 8 --run './convert.sh \"$TASK_SUBJECT\"'",
  ],
  async run({ agentArguments, ...values }, context) {
    if (agentArguments.length > 0 && !context.hasDoubleDash) {
      throw new UsageError(
        "Put a command with spaces in quotes, and an agent's arguments after --.",
      );
    }
    const options = toWorkOptions({
      ...values,
      agentArg: [...(values.agentArg ?? []), ...agentArguments],
    });
    const signal = context.interruption();
    const list = await context.openList({ oneShot: false });
    // What a run came to is flushed with its task.
    const runtime = createRuntime({ dir: list.settings.runsFolder, flush: false });
    context.atEnd(() => runtime.close());
    const view = createProgressView(list, context.json);
    context.atEnd(view.close);

    const argv = process.argv.slice(2);
    const summary = await work({
      ...options,
      list,
      runtime,
      signal,
      onEvent: view.show,
      commandLine: repeatCommand(argv),
    }).catch((error: unknown) => {
      const isUsage = error instanceof WorkError && error.code === "invalid_input";
      throw isUsage ? new UsageError(error.message) : error;
    });
    return {
      json: summary,
      text: () =>
        formatSummary(summary, {
          argv,
          listOptions: getListOptions(context),
          isBatched: options.batch !== undefined,
        }),
      exitCode: getExitCode(summary, signal),
    };
  },
});

function getExitCode({ failed, stopped, waiting }: WorkSummary, signal: AbortSignal): number {
  if (signal.aborted) return 128 + constants.signals[signal.reason as NodeJS.Signals];
  if (failed.length > 0 || stopped) return exitCodes.failed;
  return waiting.length > 0 ? exitCodes.needsPerson : exitCodes.done;
}
