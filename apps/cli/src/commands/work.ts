import { constants } from "node:os";
import { createRuntime } from "@tasks/runtime";
import { WorkError, type WorkSummary, work } from "@tasks/worker";
import { defineCommand, exitCodes } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { duration, taskIds, wholeNumber } from "../framework/values.js";
import { executorOf, executorOptions } from "../work/executor.js";
import { progressView } from "../work/progress.js";
import { summaryLines } from "../work/summary.js";

export default defineCommand({
  details: [
    "Claims each task as it becomes ready, runs a command or an agent on it, and completes it.",
    "A command gets the task as JSON on stdin, and as TASK_ID and TASK_SUBJECT.",
    "A task that is out of tries goes on hold, and the rest go on. Ctrl-C releases the tasks.",
    "",
    "With worktrees, results merge into an integration branch and your checkout is not touched.",
  ].join("\n"),
  arguments: {
    agentArguments: { many: true, optional: true, help: "After --: the agent's own arguments" },
  },
  options: {
    ...executorOptions,
    jobs: { short: "j", value: "N", parse: wholeNumber(1), help: "Tasks at once (default: 1)" },
    check: { value: "COMMAND", help: "Complete a task only if this passes" },
    prepare: { value: "COMMAND", help: "Run this first in each attempt, such as npm ci" },
    retries: { value: "N", parse: wholeNumber(), help: "More tries after a failure (default: 1)" },
    timeout: { value: "DURATION", parse: duration, help: "Fail a run that takes longer" },
    label: { value: "LABEL", help: "Take only tasks with this label" },
    unhold: { value: "IDS", parse: taskIds, help: "Clear these tasks' holds, to try them again" },
    worktree: { help: "A git worktree for each task (default: for agents, with -j above 1)" },
    noWorktree: { help: "Work in this folder" },
    branch: { value: "NAME", help: "The integration branch (default: tasks/LIST)" },
    watch: { help: "When nothing is left, wait for more" },
    keepGoing: { help: "Go on when task after task fails at once, or an edit is refused" },
  },
  examples: [
    'tasks work -j 4 --agent claude --check "npm test" -- --permission-mode acceptEdits',
    'tasks work --acp "my-agent --acp" --allow edit --allow execute --worktree',
    "tasks work -j 8 --run './convert.sh \"$TASK_SUBJECT\"'",
  ],
  async run(input, context) {
    const { check, prepare, retries, label, unhold, branch, watch, keepGoing } = input;
    const executor = executorOf(input, context.hasDoubleDash);
    if (input.worktree && input.noWorktree) {
      throw new UsageError("Give --worktree or --no-worktree, not both.");
    }
    const signal = context.interruption();
    const list = await context.openList({ oneShot: false });
    // What an attempt came to is flushed with its task.
    const runtime = createRuntime({ dir: list.settings.runsFolder, flush: false });
    context.atEnd(() => runtime.close());
    const view = progressView(list, context.json);
    context.atEnd(view.close);

    const summary = await work({
      ...{ list, runtime, executor, signal, onEvent: view.show },
      ...{ check, prepare, retries, label, unhold, branch, watch, keepGoing },
      concurrency: input.jobs,
      timeoutMs: input.timeout,
      worktree: input.noWorktree ? false : input.worktree,
    }).catch((error: unknown) => {
      const isUsage = error instanceof WorkError && error.code === "invalid_input";
      throw isUsage ? new UsageError(error.message) : error;
    });
    const { dir, list: name } = context.settingsOptions;
    const place = [dir ? ["--dir", dir] : [], name ? ["--list", name] : []].flat();
    const toAllowEdits = input.acp
      ? { options: ["--allow", "edit"] }
      : { agentArguments: ["--permission-mode", "acceptEdits"] };
    return {
      json: summary,
      text: () => summaryLines(summary, { words: process.argv.slice(2), place, toAllowEdits }),
      exitCode: exitCodeOf(summary, signal),
    };
  },
});

function exitCodeOf({ failed, stopped }: WorkSummary, signal: AbortSignal): number {
  if (signal.aborted) return 128 + constants.signals[signal.reason as NodeJS.Signals];
  return failed.length > 0 || stopped ? exitCodes.failed : exitCodes.done;
}
