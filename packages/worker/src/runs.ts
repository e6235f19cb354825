import type { Task, TaskId, TaskList } from "@tasks/core";
import { currentProcess, livenessOf } from "@tasks/process";
import {
  type AgentSpec,
  plainText,
  type Runtime,
  type ShellSpec,
  StopTaskError,
  type TaskState,
} from "@tasks/runtime";

export interface RunRequest {
  task: Task;
  /** The handle that holds the task. */
  list: TaskList;
  signal: AbortSignal;
  onChange(run: TaskState): void;
}

/**
 * A run's own record names its task and its worker from before it starts. So it is found even if
 * the worker died before linking it, or another process has since become its host.
 */
const originPattern = /^task:(\d+):(.+)$/;

/** Takes a run to its end as an attempt at a task. Aborting the signal stops it. */
export async function runFor(
  runtime: Runtime,
  spec: (ShellSpec | AgentSpec) & { id: string },
  { task, list, signal, onChange }: RunRequest,
): Promise<TaskState> {
  signal.throwIfAborted();
  const { id } = spec;
  let linked: Promise<unknown> | undefined;
  const unsubscribe = runtime.subscribe(({ run }) => {
    if (run.id !== id || run.status === "pending") return;
    // Written while the process starts up. If the claim is gone, its guard will say so.
    linked ??= list.linkRun(task.id, { run: id, process: run.process }).catch(() => {});
    onChange(run);
  });
  let stopped: Promise<unknown> | undefined;
  const stop = (): void => {
    stopped = stopRun(runtime, id).catch(() => {});
  };
  signal.addEventListener("abort", stop);
  try {
    const toolUseId = `task:${task.id}:${currentProcess()}`;
    return await runtime.run({ ...spec, starter: "worker", toolUseId });
  } finally {
    signal.removeEventListener("abort", stop);
    unsubscribe();
    await Promise.all([linked, stopped]);
  }
}

/** Ends the runs of dead workers, and any run for the task that is about to be tried. */
export async function endStrayRuns(runtime: Runtime, taskId?: TaskId): Promise<TaskState[]> {
  const strays = (await runtime.list()).filter(({ toolUseId }) => {
    const [, task, worker] = toolUseId?.match(originPattern) ?? [];
    return worker !== undefined && (task === taskId || livenessOf(worker) === "dead");
  });
  await Promise.all(strays.map(({ id }) => stopRun(runtime, id)));
  return strays;
}

async function stopRun(runtime: Runtime, id: string): Promise<void> {
  await runtime.stopTask(id).catch((error: unknown) => {
    if (!(error instanceof StopTaskError)) throw error;
  });
}

/** The end of a finished run's output, as plain text that starts on a whole line. */
export async function tailOf(runtime: Runtime, run: TaskState, maxBytes: number): Promise<string> {
  if (run.outputOffset === 0) return "";
  const { output, offset } = await runtime.read(run.id, { maxBytes });
  const text = plainText(output).trim();
  if (offset === 0) return text;
  const wholeLines = text.slice(text.indexOf("\n") + 1);
  return `[The end of ${run.outputOffset} bytes of output from run ${run.id}]\n${wholeLines}`;
}
