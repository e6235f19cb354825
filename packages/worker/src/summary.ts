import type { TaskId } from "@tasks/core";
import type { Obstacle } from "./outlook.js";

/** Why the latest attempt at a task failed. */
export interface TaskFailure {
  id: TaskId;
  subject: string;
  attempts: number;
  cause: string;
  /** The run that failed, and the end of its output. */
  run?: string;
  output?: string;
}

/** Why the worker ended while there may have been more to take. */
export interface Stop {
  /**
   * `failing`: several tasks in a row failed at once and alike, so the tasks are not the cause.
   * `refused`: the agent was given no permissions, and was refused an edit.
   */
  reason: "interrupted" | "failing" | "refused" | "error";
  message: string;
  /** The tasks that failed for this reason, and so are not on hold. */
  spared?: TaskId[];
}

export interface WorkSummary {
  /** In the order in which they were completed. */
  completed: TaskId[];
  /** Out of tries. They are on hold, but for those in `stopped.spared`. */
  failed: TaskId[];
  failures: TaskFailure[];
  /** Those of `completed` that were completed by force or by another program. */
  unchecked: TaskId[];
  /** The other unfinished tasks that the worker was meant for. */
  remaining: TaskId[];
  /** The tasks that somebody has to see to before the rest can be done. */
  obstacles: Obstacle[];
  stopped?: Stop;
  durationMs: number;
  /** Summed over the agents' runs. */
  tokens: number;
  /** The integration branch, if it holds commits that the checkout does not. */
  branch?: string;
  /** Branches with work that was not merged, such as that of a failed attempt. */
  keptBranches: string[];
}
