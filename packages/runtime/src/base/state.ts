import { livenessOf, type ProcessId } from "@tasks/process";

export type RunStatus = "pending" | "running" | "completed" | "failed" | "killed";

/** What ended a run that did not end by itself. */
export type EndReason = "stopped" | "timeout" | "idle" | "shutdown" | "output_failed" | "host_died";

/** What every run records. Times are milliseconds since 1970. */
export interface BaseState {
  id: string;
  type: string;
  status: RunStatus;
  description: string;
  toolUseId?: string;
  labels?: Record<string, string>;
  /** When it started to run or, while it is pending, when it was requested. */
  startTime: number;
  endTime?: number;
  pausedAt?: number;
  totalPausedMs?: number;
  /** A plain file that holds the newest output. */
  outputFile: string;
  /** How many bytes it has written in all, which is the offset of the next one. */
  outputOffset: number;
  /** How many of the oldest bytes were dropped to stay under `maxOutputBytes`. */
  droppedBytes: number;
  maxOutputBytes: number;
  /** True once it has ended and no notification is waiting for its starter. */
  notified: boolean;
  starter: string;
  foreground?: boolean;
  timeoutMs?: number;
  cwd: string;
  /** The run that started this one. */
  parentId?: string;
  /** The process that executes and monitors it. */
  host: ProcessId;
  /** The root of its process tree, if it has one. */
  process?: ProcessId;
  keepChildren?: boolean;
  /** How many processes were still running when the command exited, and were killed. */
  endedChildren?: number;
  /** Pids that could not be killed. */
  survivors?: number[];
  /** On macOS, after a stop: pids of orphans that may belong to the run, and were left running. */
  untraceable?: number[];
  endReason?: EndReason;
  /** Why it failed, or what went wrong in stopping it. */
  error?: string;
  /** Its answer, which may be partial if it was stopped. */
  result?: string;
}

/** The options that every type of run takes. */
export interface BaseSpec {
  type: string;
  /** From `newId`, for a caller that must record the id before anything starts. */
  id?: string;
  description?: string;
  toolUseId?: string;
  /** Kept in the record, for finding the run by. */
  labels?: Record<string, string>;
  /** Who gets the notification. Default: the registry's `starter`. */
  starter?: string;
  cwd?: string;
  /** Added to `baseEnv`; `undefined` removes a variable. Neither is ever stored. */
  env?: NodeJS.ProcessEnv;
  /** Default: `process.env`. */
  baseEnv?: NodeJS.ProcessEnv;
  /** Default: this process's. */
  umask?: number;
  /** Time spent pending or paused does not count. */
  timeoutMs?: number;
  maxOutputBytes?: number;
  /** The starter is waiting on it, so it is not a background task. */
  foreground?: boolean;
  /**
   * Awaited after the run's process is spawned, and before the command starts or the agent gets its
   * prompt. A host can use it to record the run's `process` elsewhere first.
   */
  gate?: () => Promise<unknown>;
  /** Applied to each process that the run or its children start, such as to put it in a sandbox. */
  wrap?: CommandWrapper;
}

/** Gives what to start in a command's place. `folder` holds the files written for that command. */
export type CommandWrapper = (launch: {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  folder: string;
}) => { argv: string[]; env: NodeJS.ProcessEnv };

/**
 * The spec and state of each type of run, by name. Every type, built in or a host's own, adds
 * itself by declaration merging.
 */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be merged into
export interface RunTypes {}

export type RunTypeName = keyof RunTypes;
export type RunSpec = RunTypes[RunTypeName]["spec"];
/** A run's record, discriminated by `type`. */
export type TaskState = RunTypes[RunTypeName]["state"];
export type StateOf<Spec extends RunSpec> = RunTypes[Spec["type"]]["state"];

const nextStatuses: Record<RunStatus, RunStatus[]> = {
  pending: ["running", "failed", "killed"],
  running: ["completed", "failed", "killed"],
  completed: [],
  failed: [],
  killed: [],
};

/** Whether a status can never change again. */
export function isFinal(status: RunStatus): boolean {
  return nextStatuses[status].length === 0;
}

/** Whether a run is pending or running, and not in the foreground. */
export function isBackgroundTask(run: BaseState): boolean {
  return !isFinal(run.status) && !run.foreground;
}

export function isProcessAlive(run: BaseState): boolean {
  return run.process !== undefined && livenessOf(run.process) === "alive";
}

/** Whether an unfinished run's host has died. */
export function isOrphan(run: BaseState): boolean {
  return !isFinal(run.status) && livenessOf(run.host) === "dead";
}

/** Every change of status passes through here. */
export function transition(run: TaskState, status: RunStatus, now: number): TaskState {
  if (!nextStatuses[run.status].includes(status)) {
    throw new Error(`Run ${run.id} cannot go from ${run.status} to ${status}.`);
  }
  if (status === "running") return { ...run, status, startTime: now };
  return { ...run, ...finishPause(run, now), status, endTime: now };
}

export function finishPause(run: BaseState, now: number): Partial<Omit<BaseState, "type">> {
  if (run.pausedAt === undefined) return {};
  return { pausedAt: undefined, totalPausedMs: (run.totalPausedMs ?? 0) + now - run.pausedAt };
}

/** How long a run has run, pauses left out. */
export function activeMs(run: BaseState, now: number = Date.now()): number {
  return (run.endTime ?? run.pausedAt ?? now) - run.startTime - (run.totalPausedMs ?? 0);
}
