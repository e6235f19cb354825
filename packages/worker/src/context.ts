import type { Clock } from "./clock.js";
import type { WorkEvent } from "./events.js";
import type { IntegrationBranch } from "./git/integration-branch.js";
import type { WorkspaceLease, WorkspacePool } from "./git/workspace-pool.js";
import type { Claim } from "./job/claim.js";
import type { JobEvent, Situation } from "./job/events.js";
import type { Job } from "./job/job.js";
import type { Locks } from "./lock.js";
import type { MergeQueue } from "./merge-queue/merge-queue.js";
import type { CheckedOptions, Profile } from "./options.js";
import type { AgentStatus } from "./scheduling/agent-status.js";
import type { Semaphore } from "./scheduling/slots.js";
import type { TimeSpent } from "./summary.js";

/** What the jobs of one worker share. */
export interface WorkerContext {
  options: CheckedOptions;
  clock: Clock;
  /** The top folder of the user's checkout, or the worker's folder outside git. */
  root: string;
  /** Absent when all tasks work in the worker's own folder. */
  isolation?: Isolation;
  locks: Locks;
  slots: Semaphore;
  agents: AgentStatus;
  time: TimeSpent;
  emit(event: WorkEvent): void;
  /** Reports something now, and again in the summary. */
  warn(message: string): void;
  /** Why no further turn of an executor may start, if there is a reason. */
  getTurnLimit(): string | undefined;
}

export interface Isolation {
  branch: IntegrationBranch;
  pool: WorkspacePool;
  queue: MergeQueue<StepContext>;
}

/** What a step may use of the job that it is part of. */
export interface StepContext {
  readonly worker: WorkerContext;
  readonly claim: Claim;
  readonly profile: Profile;
  readonly job: Job;
  /** `TASK_SLOT`, while the job holds a slot. */
  readonly slot: number;
  /** The job's workspace, once this worker has locked it. */
  lease?: WorkspaceLease;
  /** What the latest merge into the workspace brought, for the next prompt. */
  synced?: { conflicts: string[]; landed: string[] };
  /** An earlier submission may have landed without being recorded. */
  mayHaveLanded: boolean;
  getSituation(): Situation;
  /** Lets other tasks have the slot for a while. The step then runs again. */
  sleepWithoutSlot(milliseconds: number): Promise<JobEvent>;
  /** Records that a run or a check has started. A step returns its outcome instead. */
  record(event: Extract<JobEvent, { kind: "run_started" | "check_started" }>): void;
}
