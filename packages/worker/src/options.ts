import type { TaskList, TaskRef } from "@tasks/core";
import type { Command, Runtime } from "@tasks/runtime";
import { WorkError } from "./errors.js";
import type { WorkEvent } from "./events.js";
import type { Executor } from "./executor.js";

export interface WorkOptions {
  list: TaskList;
  /** Hosts the runs. Workers on one list and machine must use the same folder. */
  runtime: Runtime;
  executor: Executor;
  /** How many tasks at once. Default 1. */
  concurrency?: number;
  /** A task is completed only if this passes. With worktrees it runs on the merged result. */
  check?: Command;
  /** Runs first in each attempt, such as `npm ci` for a new worktree. */
  prepare?: Command;
  /** How many more tries a failed task gets. Default 1. */
  retries?: number;
  /** The limit for each run: the executor's, the check's and the preparation's. */
  timeoutMs?: number;
  /** Take only tasks with this label. */
  label?: string;
  /** Tasks whose holds are cleared first, so that they are tried again. */
  unhold?: TaskRef[];
  /** A git worktree for each attempt. Default: for agents in a repository, when several run at once. */
  worktree?: boolean;
  /** The integration branch, which implies `worktree`. Default `tasks/<list>`. */
  branch?: string;
  /** When nothing is left, wait for more until `signal` is aborted. */
  watch?: boolean;
  /** Go on even when task after task fails at once and alike. */
  keepGoing?: boolean;
  cwd?: string;
  /** Stops the runs and releases their tasks. */
  signal?: AbortSignal;
  onEvent?: (event: WorkEvent) => void;
}

export type CheckedOptions = WorkOptions &
  Required<Pick<WorkOptions, "concurrency" | "retries" | "cwd">> & {
    /** Runs are stopped when the store has not answered for this long. */
    cutOffMs: number;
  };

export function checkOptions(options: WorkOptions): CheckedOptions {
  const { concurrency = 1, retries = 1, cwd = process.cwd() } = options;
  for (const name of ["list", "runtime", "executor"] as const) {
    if (!options[name]) throw new WorkError("invalid_input", `${name} is required.`);
  }
  requireWholeNumber(concurrency, 1, "The number of tasks at once");
  requireWholeNumber(retries, 0, "The number of retries");
  if (options.timeoutMs !== undefined && !(options.timeoutMs >= 1)) {
    throw new WorkError("invalid_input", "The time-out must be at least 1 ms.");
  }
  if (options.check !== undefined) requireCommand(options.check, "The check");
  if (options.prepare !== undefined) requireCommand(options.prepare, "The preparation");
  if (options.branch !== undefined && options.worktree === false) {
    throw new WorkError("invalid_input", "An integration branch needs worktrees.");
  }
  // A holder renews every so often, and a run takes time to stop. Both must fit into the rest.
  const cutOffMs = (options.list.lapseMs ?? 30_000) * 0.6;
  return { ...options, concurrency, retries, cutOffMs, cwd };
}

/** Gives the first word of an array, or all of a string. */
export function requireCommand(command: Command | undefined, name: string): string {
  const start = Array.isArray(command) ? command[0] : command;
  if (typeof start === "string" && start.trim() !== "") return start;
  throw new WorkError("invalid_input", `${name} must be a command that is not blank.`);
}

function requireWholeNumber(value: number, least: number, name: string): void {
  if (Number.isInteger(value) && value >= least) return;
  const message = `${name} must be a whole number of at least ${least}, not ${value}.`;
  throw new WorkError("invalid_input", message);
}
