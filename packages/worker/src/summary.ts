import type { Obstacle, TaskId, Usage } from "@tasks/core";
import type { Failure } from "./job/job.js";
import type { TestChange } from "./job/test-change.js";

/** Why the latest attempt at a task failed. */
export interface TaskFailure {
  id: TaskId;
  subject: string;
  attempts: number;
  kind: Failure["kind"];
  cause: string;
  /** The run that failed, and the end of its output. */
  run?: string;
  output?: string;
  /** The check also fails without the task's work. */
  failsOnBase?: boolean;
}

/** Why the worker ended while there may have been more to take. */
export interface Stop {
  /**
   * - `failing`: the cause of the failures lies outside the tasks, such as a login or a broken check.
   * - `refused`: the agent has no permission to edit.
   * - `cap`: the budget, the token limit or the task limit was reached.
   */
  reason: "interrupted" | "failing" | "refused" | "cap" | "error";
  message: string;
  /** The tasks that failed for this reason, and so are not on hold. */
  spared?: TaskId[];
  /** The last lines that the failing command or check printed. */
  output?: string;
}

/** A tool that agents asked for and were refused. */
export interface Refusal {
  tool: string;
  /** The kind to add to `allow`, if one would permit it. */
  allow?: string;
  tasks: TaskId[];
}

/** Where the tasks' time went, summed over all tasks. */
export interface TimeSpent {
  agentsMs: number;
  checksMs: number;
  /** In the merge queue, but not being checked. */
  queuedMs: number;
  /** Waiting for a slot, or for a limit to end. */
  waitingMs: number;
  /** Workspaces, preparation and commits, for checks too. */
  setupMs: number;
}

export interface BranchSummary {
  /** The integration branch, if it holds commits that the checkout does not. */
  branch?: string;
  /** The completed tasks, of this run or an earlier one, whose work the branch has and its base lacks. */
  carried: TaskId[];
  /** Why the branch lacks its base's latest commits. While this is set, the branch is not ready to merge. */
  baseProblem?: string;
}

export interface PullState {
  url: string;
  state: "open" | "merged" | "closed";
}

export interface PlanSummary extends BranchSummary {
  id: TaskId;
  subject: string;
  isCompleted: boolean;
  pullRequest?: PullState;
}

/** Its own `branch` is that of the tasks that are in no plan. */
export interface WorkSummary extends BranchSummary {
  /** In the order in which they were completed. */
  completed: TaskId[];
  /** Those of `completed` that changed no file. */
  unchanged: TaskId[];
  /** Those of `completed` that were completed by force or by another program. */
  unchecked: TaskId[];
  /** Those of `completed` for which there was no check. */
  withoutCheck: TaskId[];
  /** Those of `completed` that worked in a repository with no workspace, so the guard did not see them. */
  unguarded: TaskId[];
  refused: Refusal[];
  /** Out of tries. They are on hold, except for those in `stopped.spared`. */
  failed: TaskId[];
  failures: TaskFailure[];
  /** The tasks that wait for an answer or a review, or that failed before this run. */
  waiting: TaskId[];
  /** The unfinished tasks that the worker was meant for, other than `failed`. */
  remaining: TaskId[];
  /** The tasks that somebody has to see to before the rest can be done. */
  obstacles: Obstacle[];
  /** What the tasks that were completed or went to review did to the files that judge them. */
  testChanges: TestChange[];
  stopped?: Stop;
  /** What a person should check, such as an agent that may have written outside its workspace. */
  warnings: string[];
  /** The steps ran in the sandbox. */
  sandbox?: true;
  durationMs: number;
  time: TimeSpent;
  /** Summed over all the agents' requests. `tokens` is input plus output. */
  usage: Usage;
  tokens: number;
  /** The plans that the worker has worked on. */
  plans: PlanSummary[];
  /** Branches with work that was not merged, such as that of a failed attempt. */
  keptBranches: string[];
}
