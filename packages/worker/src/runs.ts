import type { TaskId } from "@tasks/core";
import { currentProcess, livenessOf } from "@tasks/process";
import {
  type AgentSpec,
  plainText,
  type Runtime,
  type ShellSpec,
  StopTaskError,
  type TaskState,
} from "@tasks/runtime";
import type { Claim } from "./claim.js";

/**
 * A run's own record names its task and its worker from before it starts. So it is found even if
 * the worker died before linking it, or another process has since become its host.
 */
const originPattern = /^task:(\d+):(.+)$/;

/** Takes a run to its end as an attempt at a task. Interrupting the claim stops it. */
export async function runFor(
  runtime: Runtime,
  spec: (ShellSpec | AgentSpec) & { id: string },
  claim: Claim,
  onChange: (run: TaskState) => void,
): Promise<TaskState> {
  const { task, signal } = claim;
  signal.throwIfAborted();
  const { id } = spec;
  let linked: Promise<unknown> | undefined;
  const unsubscribe = runtime.subscribe(({ run }) => {
    if (run.id !== id || run.status === "pending") return;
    // Written while the process starts up, and before the gate lets it do anything.
    if (!linked) {
      linked = claim.link({ run: id, process: run.process });
      linked.catch(() => {});
    }
    onChange(run);
  });
  let stopped: Promise<unknown> | undefined;
  const stop = (): void => {
    stopped = stopRun(runtime, id).catch(() => {});
  };
  signal.addEventListener("abort", stop);
  try {
    const toolUseId = `task:${task.id}:${currentProcess()}`;
    return await runtime.run({ ...spec, starter: "worker", toolUseId, gate: async () => linked });
  } finally {
    signal.removeEventListener("abort", stop);
    unsubscribe();
    await Promise.allSettled([linked, stopped]);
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

export async function stopRun(runtime: Runtime, id: string): Promise<void> {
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
