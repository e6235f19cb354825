import type { TaskId } from "@tasks/core";
import type { BranchBase, IntegrationBranch, Repository, WorkspacePool } from "@tasks/git";
import type { CheckContext } from "../checks/context.js";
import type { AgentExecutor } from "../executor.js";
import type { JobEvent, ProgressEvent } from "../job/events.js";
import type { BaseFollower } from "../landing/base-follower.js";
import type { LandingQueue } from "../landing/landing-queue.js";
import type { Redactor } from "../landing/redactor.js";
import type { Profile } from "../options.js";
import type { AgentStatus } from "../runs/agent-status.js";
import type { Claim } from "../runs/claim.js";
import type { Refusal } from "../summary.js";

/** The branch that a task lands on, and what it takes to get there. */
export interface Isolation {
  branch: IntegrationBranch;
  base: BranchBase;
  follower: BaseFollower;
  queue: LandingQueue;
  pool: WorkspacePool;
  redact: Redactor;
  /** The plan that the branch belongs to. */
  plan?: TaskId;
}

/** What a step may use. Nothing here leads to the runner or the scheduler. */
export interface StepContext extends CheckContext {
  claim: Claim;
  profile: Profile;
  /** `TASK_SLOT`, while the job holds a slot. */
  slot: number;
  agents: AgentStatus;
  reviewer?: AgentExecutor;
  retries: number;
  ignoreMissingCommits?: boolean;
  protect?: string[];
  allowSecrets?: string[];
  repository?: Repository;
  /** Absent when all tasks work in the worker's own folder. */
  isolation?: Isolation;
  /** Reports something now, and again in the summary. */
  warn(message: string): void;
  /** The tools that agents were refused, for the summary. */
  refusals: Map<string, Refusal>;
}

export type IsolatedContext = StepContext & { isolation: Isolation };

/** A step that has something to report before it ends. */
export type Progressing = AsyncGenerator<ProgressEvent, JobEvent, void>;

export function isIsolated(context: StepContext): context is IsolatedContext {
  return context.isolation !== undefined;
}

/** The name under which the task holds its workspace. */
export function getTaskBranch({ isolation, claim }: IsolatedContext): string {
  return isolation.branch.kept.getTaskBranch(claim.task.id);
}

/** The task's workspace, if it is set up. */
export function findWorkspace(context: StepContext): ReturnType<WorkspacePool["find"]> {
  return isIsolated(context) ? context.isolation.pool.find(getTaskBranch(context)) : undefined;
}
