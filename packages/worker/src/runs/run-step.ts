import { type RunLink, type TaskList, type TaskWithContext, variablesOf } from "@tasks/core";
import { gitLocationVariables, type WorkspacePool } from "@tasks/git";
import { currentProcess, livenessOf } from "@tasks/process";
import {
  type AgentSpec,
  type Command,
  type Runtime,
  type ShellSpec,
  type StateOf,
  StopTaskError,
  type TaskState,
} from "@tasks/runtime";
import type { Step, WorkEvent } from "../events.js";
import { confineSpec, runConfined } from "./sandbox.js";
import type { VariableSource } from "./workspace-variables.js";

/** What all the runs of one worker share. */
export interface RunContext {
  list: TaskList;
  runtime: Runtime;
  /** The top folder of the user's checkout, or the worker's folder outside git. */
  root: string;
  /** Whether runs are in workspaces, and not in the user's own folder. */
  isIsolated: boolean;
  /** If it has a sandbox, every run is confined. */
  pool?: WorkspacePool;
  timeoutMs?: number;
  idleTimeoutMs?: number;
  /** What keeps a run in a workspace from the code in the user's checkout. */
  getWorkspaceVariables?: VariableSource;
  emit(event: WorkEvent): void;
}

/** A task that a run is for. */
export interface RunTask {
  /** The list under the name that owns the task. */
  readonly list: TaskList;
  readonly task: TaskWithContext;
  readonly attempt: number;
  /** Stores the run with the task. It rejects if the run must not start. */
  linkRun?(run: RunLink): Promise<void>;
}

/** One run: for a task, for a batch, or for the branch itself. */
export interface RunRequest {
  /** Default: a new one. */
  id?: string;
  tasks: RunTask[];
  step: Exclude<Step, "merge">;
  cwd: string;
  slot: number;
  signal: AbortSignal;
  onChange?(run: TaskState): void;
}

/** Takes a run to its end. Its work starts only once every task has stored the run's process. */
export function runStep<Spec extends ShellSpec | AgentSpec>(
  context: RunContext,
  spec: Spec,
  request: RunRequest,
): Promise<StateOf<Spec>> {
  const agent = spec.type === "local_agent" ? spec.agent : undefined;
  let run: StateOf<Spec> | undefined;
  return runConfined(context, { ...request, agent }, async (confined) => {
    // A run that was stopped stays stopped. One whose sandbox did not start gives up its id to the next.
    if (run && run.status !== "failed") return run;
    if (run) await context.runtime.clean({ ids: [run.id] });
    const id = run?.id ?? request.id;
    run = await startAndWait(context, confined ? confineSpec(spec, confined) : spec, {
      ...request,
      id,
    });
    return run;
  });
}

async function startAndWait<Spec extends ShellSpec | AgentSpec>(
  context: RunContext,
  spec: Spec,
  request: RunRequest,
): Promise<StateOf<Spec>> {
  const { runtime, timeoutMs, emit } = context;
  const { id = runtime.newId(spec.type), tasks, step, cwd, signal, onChange } = request;
  signal.throwIfAborted();
  for (const { task } of tasks) emit({ kind: "step", task, step, run: id });

  let linked: Promise<unknown> | undefined;
  const link = (process?: string): Promise<unknown> => {
    linked ??= Promise.all(
      tasks.map((each) => each.linkRun?.({ run: id, process, attempt: each.attempt, step })),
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
  const ids = tasks.map(({ task }) => task.id);
  const title = `${step === "execute" ? "" : `${step}: `}${tasks[0]?.task.subject ?? "the integration branch"}`;
  try {
    return await runtime.run({
      ...spec,
      ...{ id, cwd, timeoutMs, starter: "worker", gate: () => link() },
      env: getEnvironment(context, request),
      description: [...ids.map((each) => `#${each}`), title].join(" "),
      // So that the run is found even if the worker dies before it is linked.
      labels: { tasks: ids.join(" "), worker: currentProcess() },
    } as Spec);
  } finally {
    signal.removeEventListener("abort", stop);
    unsubscribe();
    await Promise.allSettled([linked, stopped]);
  }
}

/** The task reaches a command as data alone: as JSON on stdin, and in variables. */
export function runCommand(
  context: RunContext,
  command: Command,
  request: RunRequest,
): Promise<TaskState> {
  const stdin = request.tasks.map(({ task }) => `${JSON.stringify(task)}\n`).join("");
  // A task's own command may be silent for as long as it likes, since it holds up no queue.
  const idleTimeoutMs = request.step === "execute" ? undefined : context.idleTimeoutMs;
  return runStep(context, { type: "local_bash", command, stdin, idleTimeoutMs }, request);
}

function getEnvironment(
  { list, root, isIsolated, getWorkspaceVariables }: RunContext,
  { tasks, slot, cwd, step }: RunRequest,
): NodeJS.ProcessEnv {
  const only = tasks.length === 1 ? tasks[0] : undefined;
  const hidden = isIsolated ? gitLocationVariables : [];
  return {
    ...Object.fromEntries(hidden.map((name) => [name, undefined])),
    ...getWorkspaceVariables?.(cwd, step === "prepare"),
    ...variablesOf((tasks[0]?.list ?? list).settings),
    TASKS_INSIDE_RUN: "1",
    TASK_ID: only?.task.id,
    TASK_IDS: tasks.map(({ task }) => task.id).join(" "),
    // No variable can hold a NUL.
    TASK_SUBJECT: only?.task.subject.replaceAll("\0", "\ufffd"),
    TASK_ATTEMPT: only && String(only.attempt),
    TASK_ROOT: root,
    TASK_SLOT: String(slot),
  };
}

/** Stops the runs of dead workers, and any run for the task that is about to be worked on. */
export async function stopOrphanedRuns(runtime: Runtime, taskId?: string): Promise<TaskState[]> {
  const orphans = (await runtime.list()).filter(
    ({ labels }) =>
      labels?.worker && (labels.tasks === taskId || livenessOf(labels.worker) === "dead"),
  );
  await Promise.all(orphans.map(({ id }) => stopRun(runtime, id)));
  return orphans;
}

export async function stopRun(runtime: Runtime, id: string): Promise<void> {
  await runtime.stopTask(id).catch((error: unknown) => {
    if (!(error instanceof StopTaskError)) throw error;
  });
}
