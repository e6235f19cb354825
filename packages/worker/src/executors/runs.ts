import { clip, type TaskId, variablesOf } from "@tasks/core";
import { gitLocationVariables } from "@tasks/git";
import { currentProcess, livenessOf } from "@tasks/process";
import {
  type AgentSpec,
  type Command,
  plainText,
  type Runtime,
  type ShellSpec,
  type StateOf,
  StopTaskError,
  type TaskState,
} from "@tasks/runtime";
import type { StepContext } from "../context.js";
import type { Step } from "../events.js";
import type { Failure } from "../job/job.js";

/** In any script this many characters fit into a task, even one that is at its size limit. */
export const maxResultCharacters = 16_000;
const failureTailBytes = 4000;
/** A run that fails sooner than this has hardly looked at its task. */
const immediateFailureMs = 10_000;

/**
 * A run's own record names its task and its worker from before it starts. So it is found even if
 * the worker died before linking it, or another process has since become its host.
 */
const originPattern = /^task:(\d+):(.+)$/;

/** One run, on behalf of one task or of a batch. */
export interface RunRequest {
  contexts: [StepContext, ...StepContext[]];
  step: Exclude<Step, "merge">;
  cwd: string;
  slot: number;
  signal: AbortSignal;
  /** Called with the run's id before anything starts. */
  onStart?(id: string): void;
  onChange?(run: TaskState): void;
}

/** Takes a run to its end. Its work starts only once every task has stored the run's process. */
export async function runStep<Spec extends ShellSpec | AgentSpec>(
  spec: Spec,
  request: RunRequest,
): Promise<StateOf<Spec>> {
  const { contexts, step, cwd, signal, onStart, onChange } = request;
  const [{ worker, claim }] = contexts;
  const { runtime, timeoutMs } = worker.options;
  signal.throwIfAborted();
  const id = runtime.newId(spec.type);
  onStart?.(id);
  for (const { claim } of contexts) worker.emit({ kind: "step", task: claim.task, step, run: id });

  let linked: Promise<unknown> | undefined;
  const link = (process?: string): Promise<unknown> => {
    linked ??= Promise.all(
      contexts.map(async ({ claim, job }) => {
        await claim.save({ job, run: { run: id, process, attempt: job.attempt, step } });
        claim.signal.throwIfAborted();
      }),
    );
    return linked;
  };
  const unsubscribe = runtime.subscribe(({ run }) => {
    if (run.id !== id || run.status === "pending") return;
    // Written while the process starts up. The gate waits for the outcome.
    link(run.process).catch(() => {});
    onChange?.(run);
  });
  let stopped: Promise<unknown> | undefined;
  const stop = (): void => {
    stopped = stopRun(runtime, id).catch(() => {});
  };
  signal.addEventListener("abort", stop);
  try {
    const ids = contexts.map(({ claim }) => `#${claim.task.id}`).join(" ");
    return await runtime.run({
      ...withGate(spec, () => link()),
      id,
      cwd,
      timeoutMs,
      starter: "worker",
      env: getEnvironment(request),
      description: `${ids} ${step === "execute" ? "" : `${step}: `}${claim.task.subject}`,
      toolUseId: `task:${claim.task.id}:${currentProcess()}`,
    } as Spec);
  } finally {
    signal.removeEventListener("abort", stop);
    unsubscribe();
    await Promise.allSettled([linked, stopped]);
  }
}

/** An agent in this process has no start-up to wait in, so its first message waits instead. */
function withGate<Spec extends ShellSpec | AgentSpec>(
  spec: Spec,
  gate: () => Promise<unknown>,
): Spec {
  if (spec.type !== "local_agent" || spec.agent.protocol !== "stream") return { ...spec, gate };
  const { agent } = spec;
  const messages: typeof agent.messages = async function* (request) {
    await gate();
    yield* agent.messages(request);
  };
  return { ...spec, agent: { ...agent, messages } };
}

/** The task reaches a command as data alone: as JSON on stdin, and in variables. */
export function runCommand(command: Command, request: RunRequest): Promise<TaskState> {
  const stdin = request.contexts.map(({ claim }) => `${JSON.stringify(claim.task)}\n`).join("");
  return runStep({ type: "local_bash", command, stdin }, request);
}

function getEnvironment({ contexts, slot }: RunRequest): NodeJS.ProcessEnv {
  const [{ worker, claim, job }] = contexts;
  const isBatch = contexts.length > 1;
  const hidden = worker.isolation ? gitLocationVariables : [];
  return {
    ...Object.fromEntries(hidden.map((name) => [name, undefined])),
    ...variablesOf(claim.list.settings),
    TASKS_INSIDE_RUN: "1",
    TASK_ID: isBatch ? undefined : claim.task.id,
    TASK_IDS: contexts.map(({ claim }) => claim.task.id).join(" "),
    // No variable can hold a NUL.
    TASK_SUBJECT: isBatch ? undefined : claim.task.subject.replaceAll("\0", "\ufffd"),
    TASK_ATTEMPT: isBatch ? undefined : String(job.attempt),
    TASK_ROOT: worker.root,
    TASK_SLOT: String(slot),
  };
}

const causePrefixes = {
  prepare: "The preparation failed. ",
  check: "The check failed. ",
  execute: "",
};

/** Describes a run that did not complete. */
export async function describeFailure(
  context: StepContext,
  kind: keyof typeof causePrefixes,
  run: TaskState,
): Promise<Failure> {
  const wasStopped = run.status === "killed";
  const output = await readTail(context.worker.options.runtime, run, failureTailBytes);
  const neverBegan = run.type === "local_bash" && run.exitCode === 127;
  const wasImmediate = (run.endTime ?? 0) - run.startTime < immediateFailureMs;
  return {
    kind,
    run: run.id,
    cause: fitToStore(
      context,
      wasStopped ? "Its run was stopped" : causePrefixes[kind] + run.error,
    ),
    output: fitToStore(context, output),
    isFinal: wasStopped || undefined,
    maybeSystemic: !run.endReason && (neverBegan || wasImmediate),
  };
}

/** Results and notes go into later prompts, and a database's address holds its password. */
export function fitToStore({ claim }: StepContext, text: string): string {
  const { databaseUrl } = claim.list.settings;
  return clip(databaseUrl ? text.replaceAll(databaseUrl, "[database]") : text, maxResultCharacters);
}

/** The end of a finished run's output, as plain text that starts on a whole line. */
export async function readTail(
  runtime: Runtime,
  run: TaskState,
  maxBytes: number,
): Promise<string> {
  if (run.outputOffset === 0) return "";
  const { output, offset } = await runtime.read(run.id, { maxBytes });
  const text = plainText(output).trim();
  if (offset === 0) return text;
  const wholeLines = text.slice(text.indexOf("\n") + 1);
  return `[The end of ${run.outputOffset} bytes of output from run ${run.id}]\n${wholeLines}`;
}

/** Stops the runs of dead workers, and any run for the task that is about to be worked on. */
export async function stopOrphanedRuns(runtime: Runtime, taskId?: TaskId): Promise<TaskState[]> {
  const orphans = (await runtime.list()).filter(({ toolUseId }) => {
    const [, task, worker] = toolUseId?.match(originPattern) ?? [];
    return worker !== undefined && (task === taskId || livenessOf(worker) === "dead");
  });
  await Promise.all(orphans.map(({ id }) => stopRun(runtime, id)));
  return orphans;
}

export async function stopRun(runtime: Runtime, id: string): Promise<void> {
  await runtime.stopTask(id).catch((error: unknown) => {
    if (!(error instanceof StopTaskError)) throw error;
  });
}
