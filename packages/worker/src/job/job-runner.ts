import { formatIds, type TaskId } from "@tasks/core";
import { GitError } from "@tasks/git";
import type { Agent } from "@tasks/runtime";
import type { Isolation, StepContext, WorkerContext } from "../context.js";
import { getMessage, WorkError } from "../errors.js";
import { getAgentKey, isAgent, isReadOnly } from "../executors/executor.js";
import type { WorkspaceLease } from "../git/workspace-pool.js";
import type { Profile } from "../options.js";
import { type Semaphore, type SlotNumber, takeSlotNumber } from "../scheduling/slots.js";
import { checkInPlace } from "../steps/check.js";
import { commit } from "../steps/commit.js";
import { execute } from "../steps/execute.js";
import { prepare } from "../steps/prepare.js";
import { waitInQueue } from "../steps/queue.js";
import { review } from "../steps/review.js";
import { openWorkspace } from "../steps/workspace.js";
import type { TimeSpent } from "../summary.js";
import type { Claim } from "./claim.js";
import { applyEffect, type Outcome } from "./effects.js";
import type { Effect, JobEvent, Situation, Suspension } from "./events.js";
import type { Job, Phase } from "./job.js";
import { reduce } from "./reducer.js";
import { hasUnseenUpdates } from "./updates.js";

type Step = (context: StepContext, isolation: Isolation) => Promise<JobEvent>;

/** What runs in each phase, and where its time is counted. */
const steps: Record<Exclude<Phase, "done">, [Step, keyof TimeSpent]> = {
  workspace: [openWorkspace, "setupMs"],
  prepare: [prepare, "setupMs"],
  execute: [execute, "agentsMs"],
  commit: [commit, "setupMs"],
  review: [review, "agentsMs"],
  queued: [waitInQueue, "queuedMs"],
  check: [checkInPlace, "checksMs"],
};

/** Steps are safe to repeat, and git can fail for a moment, as when the user's own command holds a lock. */
const gitRetryDelaysMs = [100, 1000];

export interface RunnerHooks {
  /** Aborted when the worker ends, for a job that is paused. */
  draining: AbortSignal;
  onSlotFreed(): void;
  /** The mutex for repairs of conflicts in one file. */
  getConflictLock(file: string): Semaphore;
}

/** Drives one claimed job: runs the step for its phase, reduces the event, and applies the effect. */
export class JobRunner implements StepContext {
  readonly worker: WorkerContext;
  readonly claim: Claim;
  readonly profile: Profile;
  job: Job;
  lease?: WorkspaceLease;
  synced?: StepContext["synced"];
  mayHaveLanded: boolean;

  readonly #hooks: RunnerHooks;
  #slot: (SlotNumber & { permit(): void }) | undefined;
  #gitFailures = 0;
  #conflictPermit: (() => void) | undefined;
  #timer: { since: number; bucket: keyof TimeSpent };

  /** `permit` releases the slot that the scheduler took for this job. */
  constructor(
    worker: WorkerContext,
    claim: Claim,
    profile: Profile,
    job: Job,
    permit: () => void,
    hooks: RunnerHooks,
  ) {
    this.worker = worker;
    this.claim = claim;
    this.profile = profile;
    this.job = job;
    this.mayHaveLanded = job.head !== undefined;
    this.#hooks = hooks;
    this.#slot = { ...takeSlotNumber(worker.locks), permit };
    this.#timer = { since: worker.clock.now(), bucket: "setupMs" };
  }

  get slot(): number {
    return this.#slot?.number ?? 0;
  }

  /** Throws if the store fails. The stored job is then still true, for the next worker. */
  async run(): Promise<Outcome> {
    const began = this.worker.clock.now();
    try {
      let event = await this.#attachWorkspace();
      this.worker.emit({ kind: "attempt", task: this.claim.task, attempt: this.job.attempt });
      for (let fatal: unknown; ; ) {
        const effect = this.#dispatch(event);
        const outcome = effect && (await applyEffect(this, effect, began));
        if (outcome) return { ...outcome, fatal };
        this.#recycleWorkspace();
        if (event.kind === "conflicted") await this.#waitForEarlierRepairs(event.files[0] ?? "");
        // After an effect the reducer gets a say first, in case the task may not go on.
        const step = effect ? Promise.resolve<JobEvent>({ kind: "skipped" }) : this.#runStep();
        // A finished turn must survive a crash, so it is stored while git works. Nothing lands before
        // that. Every other step stores the job when its run starts.
        const { phase } = this.job;
        if (!effect && (phase === "commit" || phase === "queued"))
          void this.claim.save({ job: this.job });
        event = await step.catch((error: unknown): JobEvent => {
          if (this.claim.signal.aborted && !this.job.run && this.job.phase !== "commit")
            return { kind: "skipped" };
          if (error instanceof WorkError) fatal = error;
          return {
            kind: "failed",
            failure: { kind: "error", cause: getMessage(error), maybeSystemic: true },
          };
        });
        await this.claim.refresh();
      }
    } finally {
      this.#countTime("waitingMs");
      // The scheduler fills the slot once it knows the outcome, which may free a better task.
      this.#freeSlot({ notify: false });
      this.#conflictPermit?.();
      this.#recycleWorkspace();
      if (this.lease) this.worker.isolation?.pool.unlock(this.lease);
    }
  }

  record(event: JobEvent): void {
    this.#dispatch(event);
    if (event.kind === "check_started") this.#countTime("checksMs");
  }

  async sleepWithoutSlot(milliseconds: number): Promise<JobEvent> {
    this.#freeSlot();
    this.#countTime("waitingMs");
    await this.worker.clock.sleep(milliseconds, this.claim.signal);
    return { kind: "skipped" };
  }

  getSituation(): Situation {
    const { worker, claim, profile, job } = this;
    const { options, isolation } = worker;
    return {
      now: worker.clock.now(),
      retries: options.retries,
      isIsolated: isolation !== undefined,
      isAgent: isAgent(profile.executor),
      isReadOnly: isReadOnly(profile.executor),
      hasPrepare: options.prepare !== undefined || isolation?.pool.hasIncludedFiles === true,
      hasReviewer: options.reviewer !== undefined,
      asksForApproval: options.review === true,
      isParent: claim.task.subtasks.length > 0,
      isCompleted: claim.status === "completed",
      hasUnseenUpdates: claim.status === "held" && hasUnseenUpdates(claim.task, job),
      suspension: this.#getSuspension(),
    };
  }

  #getSuspension(): Suspension | undefined {
    const { task, signal, status } = this.claim;
    if (signal.aborted) return { kind: "interrupted", reason: getMessage(signal.reason) };
    if (status === "completed") return undefined;
    if (task.hold)
      return task.holdKind === "question"
        ? { kind: "question" }
        : { kind: "held", reason: task.hold };
    const awaited: TaskId[] = [...task.openBlockers, ...task.openSubtasks];
    if (awaited.length > 0)
      return { kind: "blocked", reason: `It now waits for ${formatIds(awaited)}` };
    const isCutOff = this.#hooks.draining.aborted && this.#getPausedUntil() !== undefined;
    const reason = isCutOff
      ? "The worker ended while its agent was paused"
      : this.worker.getTurnLimit();
    return reason ? { kind: "no_more_turns", reason } : undefined;
  }

  #dispatch(event: JobEvent): Effect | undefined {
    const { job, effect } = reduce(this.job, event, this.getSituation());
    this.job = job;
    return effect;
  }

  async #attachWorkspace(): Promise<JobEvent> {
    const { isolation } = this.worker;
    const { workspace } = this.job;
    if (isolation && workspace) {
      const branch = isolation.branch.getTaskBranch(this.claim.task.id);
      this.lease = await isolation.pool.attach(workspace, branch, this.claim.signal);
    }
    return { kind: "claimed" };
  }

  #recycleWorkspace(): void {
    if (!this.lease || this.lease.name === this.job.workspace) return;
    this.worker.isolation?.pool.recycle(this.lease);
    this.lease = undefined;
  }

  async #runStep(): Promise<JobEvent> {
    const phase = this.job.phase as keyof typeof steps;
    if (phase === "queued") {
      // With no check the work lands at once, and the slot is kept for a task that it may free.
      if (this.profile.check) this.#freeSlot();
    } else if (phase !== "commit" && !this.job.run && !(await this.#waitForSlot())) {
      return { kind: "skipped" };
    }
    const [step, bucket] = steps[phase];
    this.#countTime(bucket);
    for (;;) {
      try {
        const event = await step(this, this.worker.isolation as Isolation);
        if (phase !== "workspace") this.#gitFailures = 0;
        return event;
      } catch (error) {
        const delayMs = gitRetryDelaysMs[this.#gitFailures++];
        if (delayMs === undefined || !(error instanceof GitError && error.code === "git_failed"))
          throw error;
        await this.worker.clock.sleep(delayMs);
        // A workspace that was being reset or prepared has to be set up again.
        if (this.lease && !this.lease.workspace.checkpoint) return { kind: "workspace_lost" };
      }
    }
  }

  /** A job that waits for a limit to end holds no slot. False if the wait changed its situation. */
  async #waitForSlot(): Promise<boolean> {
    const { clock, slots, locks } = this.worker;
    const pausedUntil = this.#getPausedUntil();
    if (pausedUntil === undefined && this.#slot) return true;
    this.#countTime("waitingMs");
    if (pausedUntil === undefined) {
      const permit = await slots.acquire();
      this.#slot = { ...takeSlotNumber(locks), permit };
    } else {
      this.#freeSlot();
      this.#dispatch({ kind: "paused", until: pausedUntil });
      await this.claim.save({ job: this.job });
      await clock.sleep(
        pausedUntil - clock.now(),
        AbortSignal.any([this.claim.signal, this.#hooks.draining]),
      );
    }
    return false;
  }

  #getPausedUntil(): number | undefined {
    const { phase, notBefore = 0, agent: key } = this.job;
    const { agents, options, clock } = this.worker;
    const executor =
      phase === "review"
        ? options.reviewer
        : phase === "execute"
          ? this.profile.executor
          : undefined;
    const agent: Agent | undefined = executor && isAgent(executor) ? executor.agent : undefined;
    if (!agent) return undefined;
    // A pause that an earlier worker stored still holds for the same agent.
    if (
      notBefore > clock.now() &&
      key === getAgentKey(agent) &&
      agents.getPausedUntil(agent) === undefined
    ) {
      agents.pause(agent, "An earlier worker reached its limit", notBefore);
    }
    return agents.getPausedUntil(agent);
  }

  /** Tasks that conflict in one file are repaired one at a time, or all but one would conflict again. */
  async #waitForEarlierRepairs(file: string): Promise<void> {
    this.#conflictPermit?.();
    this.#freeSlot();
    this.#countTime("waitingMs");
    this.#conflictPermit = await this.#hooks.getConflictLock(file).acquire();
  }

  #freeSlot({ notify = true } = {}): void {
    if (!this.#slot) return;
    this.#slot.release();
    this.#slot.permit();
    this.#slot = undefined;
    if (notify) this.#hooks.onSlotFreed();
  }

  #countTime(next: keyof TimeSpent): void {
    const now = this.worker.clock.now();
    this.worker.time[this.#timer.bucket] += now - this.#timer.since;
    this.#timer = { since: now, bucket: next };
  }
}
