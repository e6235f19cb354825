import { withWorkErrors } from "./errors.js";
import * as planner from "./planner/plan-tasks.js";
import * as pullRequest from "./pull-request/open-pull-request.js";
import * as leftovers from "./report/leftovers.js";
import * as diff from "./review/diff-task.js";
import * as revert from "./review/revert-task.js";
import * as review from "./review/review-task.js";
import * as trial from "./try-project.js";

export type { Obstacle } from "@tasks/core";
export type { ChangedFile } from "@tasks/git";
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
} from "./executor.js";
export { formatTestFiles, type TestChange } from "./job/test-change.js";
export type { PrepareStep, Profile, WorkOptions } from "./options.js";
export { describePhase } from "./phase.js";
export type { PlanEvent, PlanOptions, PlanResult, Proposal } from "./planner/plan-tasks.js";
export { completionLine } from "./prompts/prompt.js";
export type { PullRequest } from "./pull-request/publish.js";
export type { UnpushedCommit } from "./pull-request/push.js";
export { describePlan, type PlanDescription } from "./report/describe-plan.js";
export { clearInstallCache, type Leftovers } from "./report/leftovers.js";
export { getReport, type LandedTask, type PlanReport, type Report } from "./report/report.js";
export { getWork, type TaskWork } from "./report/task-work.js";
export type { TaskDiff } from "./review/diff-task.js";
export type { Revert } from "./review/revert-task.js";
export { rejectTask } from "./review/review-task.js";
export type {
  BranchSummary,
  PlanSummary,
  PullState,
  Refusal,
  Stop,
  TaskFailure,
  TimeSpent,
  WorkSummary,
} from "./summary.js";
export { work } from "./work.js";
export { listWorkers, type WorkerStatus } from "./worker-status.js";

export const approveTasks: typeof review.approveTasks = /* @__PURE__ */ withWorkErrors(
  review.approveTasks,
);
export const diffTask: typeof diff.diffTask = /* @__PURE__ */ withWorkErrors(diff.diffTask);
export const findLeftovers: typeof leftovers.findLeftovers = /* @__PURE__ */ withWorkErrors(
  leftovers.findLeftovers,
);
export const openPullRequest: typeof pullRequest.openPullRequest = /* @__PURE__ */ withWorkErrors(
  pullRequest.openPullRequest,
);
export const planTasks: typeof planner.planTasks = /* @__PURE__ */ withWorkErrors(
  planner.planTasks,
);
export const revertTask: typeof revert.revertTask = /* @__PURE__ */ withWorkErrors(
  revert.revertTask,
);
export type { Trial } from "./try-project.js";
export const inspectProject: typeof trial.inspectProject = /* @__PURE__ */ withWorkErrors(
  trial.inspectProject,
);
export const tryProject: typeof trial.tryProject = /* @__PURE__ */ withWorkErrors(trial.tryProject);
