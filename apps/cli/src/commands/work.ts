import { constants } from "node:os";
import { prepareDataFolder, singleLine } from "@tasks/core";
import { recordTrust, saveConfig } from "@tasks/project";
import { commandText, createRuntime } from "@tasks/runtime";
import { createWorker, type WorkOptions, type WorkSummary, work } from "@tasks/worker";
import { loadConfig, refuseInsideRun } from "../config/load-config.js";
import { defineCommand, exitCodes, type Outcome } from "../framework/command.js";
import type { Context } from "../framework/context.js";
import { UsageError } from "../framework/errors.js";
import { offerInit } from "../init/init-project.js";
import { print } from "../terminal/output.js";
import { style } from "../terminal/style.js";
import { repeatCommand } from "../work/command-line.js";
import { detach, takeDetachedRequest, type WorkRequest } from "../work/detach.js";
import {
  resolveSettings,
  toSettings,
  toUsageError,
  toWorkOptions,
  workOptions,
} from "../work/options.js";
import { createProgressView } from "../work/progress.js";
import { formatSummary } from "../work/summary.js";

export default defineCommand({
  details: [
    "Claims each task as it becomes ready, gives it to an agent or a command, checks the work and",
    "completes the task. A task that is out of tries goes on hold, and the rest go on.",
    "After Ctrl-C or a crash, the same command goes on where it stopped.",
    "",
    "With workspaces, results merge into an integration branch and your checkout is not touched.",
    "Options that you do not give are read from tasks.config.json, at the top of the checkout.",
  ].join("\n"),
  arguments: {
    agentArguments: { many: true, optional: true, help: "After --: the agent's own arguments" },
  },
  options: workOptions,
  examples: [
    "tasks work --agent claude --allow edit",
    'tasks work -j 4 --agent codex --allow edit --allow execute --check "npm test"',
    'tasks work --agent claude --allow edit --check "npm test" --save',
    "tasks work --detach",
    "tasks work -j 8 --run './convert.sh \"$TASK_SUBJECT\"'",
  ],
  async run(
    { agentArguments, unhold, plan, detach: inBackground, save, trust, noConfig, ...values },
    context,
  ) {
    const detached = takeDetachedRequest(context);
    if (detached)
      return runWorker(
        detached,
        { ...(await openWork(detached, context)), waitForPerson: true },
        context,
      );

    if (agentArguments.length > 0 && !context.hasDoubleDash) {
      throw new UsageError(
        "Put a command with spaces in quotes, and an agent's arguments after --.",
      );
    }
    if (save && noConfig) throw new UsageError("Give --save or --no-config, not both.");
    if (save) refuseInsideRun("--save", context);
    const agentArg = [...(values.agentArg ?? []), ...agentArguments];
    const flags = toSettings({ ...values, ...(agentArg.length > 0 && { agentArg }) }, context);
    if (!noConfig && !save) await offerInit(flags, context);
    const config = await loadConfig({ flags, trust, noConfig }, context);
    const settings = resolveSettings(config.settings, flags);
    const request = { settings, unhold, plan, argv: process.argv.slice(2) };
    const options = await openWork(request, context);

    if (save || inBackground) assertValid(options);
    if (save) recordTrust(saveConfig(config, flags), context.settings.dir);
    if (save && !context.json) print(`Saved the options in ${singleLine(config.file)}.`);
    return inBackground
      ? runInBackground(request, options, context)
      : runWorker(request, options, context);
  },
});

async function openWork(
  { settings, unhold, plan, argv }: WorkRequest,
  context: Context,
): Promise<WorkOptions> {
  const options = toWorkOptions(settings);
  const list = await context.openList({ oneShot: false });
  prepareDataFolder(list.settings.dir);
  // What a run came to is flushed with its task.
  const runtime = createRuntime({ dir: list.settings.runsFolder, flush: false });
  context.atEnd(() => runtime.close());
  return { ...options, list, runtime, unhold, plan, commandLine: repeatCommand(argv) };
}

function assertValid(options: WorkOptions): void {
  try {
    createWorker(options);
  } catch (error) {
    throw toUsageError(error);
  }
}

async function runWorker(
  { argv }: WorkRequest,
  options: WorkOptions,
  context: Context,
): Promise<Outcome> {
  const signal = context.interruption();
  const view = createProgressView(options.list, context.json);
  context.atEnd(view.close);
  const summary = await work({ ...options, signal, onEvent: view.show }).catch((error: unknown) => {
    throw toUsageError(error);
  });
  return {
    json: summary,
    text: () =>
      formatSummary(summary, {
        argv,
        listOptions: context.listOptions,
        isBatched: options.batch !== undefined,
      }),
    exitCode: getExitCode(summary, signal),
  };
}

async function runInBackground(
  request: WorkRequest,
  { list }: WorkOptions,
  context: Context,
): Promise<Outcome> {
  const run = await detach(request, list, context);
  const command = (...words: string[]): string =>
    style.cyan(singleLine(commandText(["tasks", ...words, ...context.listOptions])));
  return {
    json: { run },
    text: () => [
      `The worker is in the background, as run ${style.bold(run.id)}.`,
      `To follow it:  ${command("output", run.id, "--follow")}`,
      `To stop it:    ${command("stop", run.id)}`,
      `Afterwards:    ${command("report")}`,
    ],
  };
}

function getExitCode({ failed, stopped, waiting }: WorkSummary, signal: AbortSignal): number {
  if (signal.aborted) return 128 + constants.signals[signal.reason as NodeJS.Signals];
  if (failed.length > 0 || stopped) return exitCodes.failed;
  return waiting.length > 0 ? exitCodes.needsPerson : exitCodes.done;
}
