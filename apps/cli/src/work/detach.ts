import { setTimeout } from "node:timers/promises";
import type { TaskId, TaskList } from "@tasks/core";
import type { Settings } from "@tasks/project";
import { isFinal, type TaskState } from "@tasks/runtime";
import { listWorkers } from "@tasks/worker";
import type { Context } from "../framework/context.js";
import { CommandError } from "../framework/errors.js";
import { openRuntime } from "../runs/runtime.js";
import { repeatCommand } from "./command-line.js";
import { getOwnCommand } from "./options.js";

/** A run's record has its command line but never its variables, so the request travels in one. */
const requestVariable = "TASKS_DETACHED_WORK";

/** All that a worker needs, with the config already read and accepted. */
export interface WorkRequest {
  settings: Settings;
  plan?: string;
  unhold?: TaskId[];
  /** What the user typed, for the commands that the summary suggests. */
  argv: string[];
}

/** Starts the worker as a run, and returns once it is at work. Throws its error if it cannot start. */
export async function detach(
  request: WorkRequest,
  list: TaskList,
  context: Context,
): Promise<TaskState> {
  const runtime = openRuntime(context.settings);
  const commandLine = repeatCommand(request.argv);
  const { id, startTime } = await runtime.start({
    type: "local_bash",
    command: getOwnCommand("work"),
    description: commandLine,
    labels: { role: "worker" },
    env: { [requestVariable]: JSON.stringify([request, context.settingsOptions]) },
  });
  for (;;) {
    const { run, output } = await runtime.read(id);
    const hasStarted = listWorkers(list).some(
      (worker) => worker.commandLine === commandLine && worker.startedAt >= startTime,
    );
    if (hasStarted) return run;
    if (isFinal(run.status)) {
      const cause = output.trim().replace(/^error: /, "") || run.error;
      throw new CommandError("worker_failed", `The worker could not start. ${cause}`);
    }
    await setTimeout(50);
  }
}

/** In a worker that `detach` started: its request. The worker's own commands do not inherit it. */
export function takeDetachedRequest(context: Context): WorkRequest | undefined {
  const text = process.env[requestVariable];
  if (!text) return undefined;
  delete process.env[requestVariable];
  const [request, settingsOptions] = JSON.parse(text);
  Object.assign(context.settingsOptions, settingsOptions);
  return request;
}
