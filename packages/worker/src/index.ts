export type { Obstacle } from "@tasks/core";
export type { Clock } from "./clock.js";
export { createWorker, type Worker } from "./create-worker.js";
export { WorkError, type WorkErrorCode } from "./errors.js";
export type { Step, WorkEvent } from "./events.js";
export type {
  AgentExecutor,
  AttemptContext,
  CommandExecutor,
  Executor,
  FunctionExecutor,
} from "./executors/executor.js";
export { completionLine } from "./executors/prompt.js";
export type { ChangedFile } from "./git/diff.js";
export type { Profile, WorkOptions } from "./options.js";
export { describePhase } from "./person/describe-phase.js";
export { diffTask, type TaskDiff } from "./person/diff-task.js";
export { findLeftovers, type Leftovers } from "./person/leftovers.js";
export { getReport, type LandedTask, type Report } from "./person/report.js";
export { type Revert, revertTask } from "./person/revert-task.js";
export { approveTasks, rejectTask } from "./person/review-task.js";
export {
  type PlanEvent,
  type PlanOptions,
  type PlanResult,
  type Proposal,
  planTasks,
} from "./planner/plan-tasks.js";
export { openPullRequest, type PullRequest } from "./pull-request/open-pull-request.js";
export type { Stop, TaskFailure, TimeSpent, WorkSummary } from "./summary.js";
export { work } from "./work.js";
export { listWorkers, type WorkerStatus } from "./worker-status.js";
