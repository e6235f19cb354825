import { describeAgent, getAgentKey } from "@tasks/agents";
import { GitError } from "@tasks/git";
import type { Agent } from "@tasks/runtime";
import { hasPreparation } from "../checks/prepare.js";
import { getMessage, WorkError } from "../errors.js";
import { isAgent, isReadOnly } from "../executor.js";
import type { Effect, EndingEffect, JobEvent, Role, Situation, Transition } from "../job/events.js";
import { type ActiveJob, getRun, type Job } from "../job/job.js";
import { reduce } from "../job/reducer.js";
import type { Profile } from "../options.js";
import { nestUnder } from "../prompts/read-plan.js";
import type { Claim } from "../runs/claim.js";
import { type SlotNumber, takeSlotNumber } from "../runs/slot-number.js";
import { runPhase } from "../steps/run-phase.js";
import type { TimeSpent } from "../summary.js";
import type { WorkerContext } from "./context.js";
import { type Outcome, storeEffect } from "./effects.js";

/** Where the time of each phase is counted. */
const buckets: Record<ActiveJob["phase"], keyof TimeSpent> = {
  workspace: "setupMs",
  prepare: "setupMs",
  execute: "agentsMs",
  commit: "setupMs",
  guard: "checksMs",
  review: "agentsMs",
  final_review: "agentsMs",
  queued: "queuedMs",
  check: "checksMs",
};

export interface RunnerHooks {
  /** Aborted when the worker ends, for a job that is paused. */
  draining: AbortSignal;
  onSlotFreed(): void;
}

/** Drives one claimed job: passes each event to the reducer, and carries out the effect or runs the next step. */
export class JobRunner {
  readonly #worker: WorkerContext;
  readonly #claim: Claim;
  readonly #profile: Profile;
  readonly #hooks: RunnerHooks;
  #slot: (SlotNumber & { permit(): void }) | undefined;
  #releaseMutex: (() => void) | undefined;
  #timer: { since: number; bucket: keyof TimeSpent };
  /** An error that no other task would get past either. */
  #fatal: unknown;

  /** `permit` releases the slot that the scheduler took for this job. */
  constructor(
    worker: WorkerContext,
    claim: Claim,
    profile: Profile,
    permit: () => void,
    hooks: RunnerHooks,
  ) {
    this.#worker = worker;
    this.#claim = claim;
    this.#profile = profile;
    this.#hooks = hooks;
    this.#slot = { ...takeSlotNumber(worker.shared.slotLocks), permit };
    this.#timer = { since: worker.clock.now(), bucket: "setupMs" };
  }

  /** Throws if the store fails. The stored job is then still true, for the next worker. */
  async run(first: ActiveJob): Promise<Outcome> {
    const claim = this.#claim;
    const { clock, shared } = this.#worker;
    const { pool, branch } = shared.isolation ?? {};
    const taskBranch = branch?.kept.getTaskBranch(claim.task.id) ?? "";
    const began = clock.now();
    claim.job = first;
    try {
      if (first.workspace) await pool?.attach(taskBranch, first.workspace, claim.signal);
      shared.emit({ kind: "attempt", task: claim.task, attempt: first.attempt });
      for (let event: JobEvent = { kind: "claimed", verdict: claim.task.verdict }; ; ) {
        const { job, effect, mustBeStored } = this.#dispatch(event);
        const outcome = effect && (await storeEffect(shared, claim, effect, clock.now() - began));
        // Only once the job is stored, since until then the next worker would look for its work there.
        if (outcome?.ending.kind !== "lost") pool?.recycle(taskBranch, getWorkspace(job));
        if (outcome) return { ...outcome, fatal: this.#fatal };
        if (mustBeStored) void claim.save();
        event = await (effect
          ? this.#perform(effect as Exclude<Effect, EndingEffect>)
          : this.#runStep(job as ActiveJob));
        await claim.refresh();
      }
    } finally {
      this.#countTime("waitingMs");
      // The scheduler fills the slot once it knows the outcome, which may free a better task.
      this.#freeSlot({ notify: false });
      this.#releaseMutex?.();
      pool?.detach(taskBranch);
    }
  }

  #dispatch(event: JobEvent): Transition {
    const next = reduce(this.#claim.job as ActiveJob, event, this.#getSituation());
    this.#claim.job = next.job;
    return next;
  }

  #getSituation(): Situation {
    const { options, shared, clock } = this.#worker;
    const { executor } = this.#profile;
    const state = this.#claim.getState();
    const agents: Situation["agents"] = {};
    for (const role of ["execute", "review"] as const) {
      const agent = this.#getAgent(role);
      const pausedUntil = agent && shared.agents.getPausedUntil(agent);
      if (agent)
        agents[role] = {
          key: getAgentKey(agent),
          pausedUntil,
          lastSuccessAt: shared.agents.getLastSuccess(agent),
        };
    }
    const isCutOff =
      this.#hooks.draining.aborted && Object.values(agents).some(({ pausedUntil }) => pausedUntil);
    const reason = isCutOff
      ? "The worker ended while its agent was paused"
      : this.#worker.getTurnLimit();
    return {
      ...state,
      suspension:
        state.suspension ??
        (reason && !state.isCompleted ? { kind: "no_more_turns", reason } : undefined),
      agents,
      now: clock.now(),
      retries: options.retries,
      isIsolated: shared.isIsolated,
      isAgent: isAgent(executor),
      isReadOnly: isReadOnly(executor),
      hasPrepare: hasPreparation(shared),
      hasCheck: this.#profile.check !== undefined,
      hasReviewer: options.reviewer !== undefined,
      asksForApproval: options.review === true,
      testChanges: options.testChanges,
    };
  }

  #getAgent(role: Role): Agent | undefined {
    const executor = (role === "review" && this.#worker.options.reviewer) || this.#profile.executor;
    return executor && isAgent(executor) ? executor.agent : undefined;
  }

  /** Does what an effect asks for beyond storing the job. A job that waits holds no slot. */
  async #perform(effect: Exclude<Effect, EndingEffect>): Promise<JobEvent> {
    const { clock, slots, shared } = this.#worker;
    const { signal } = this.#claim;
    if (effect.kind === "pause_agent") {
      const { role, failure, resetsAt } = effect;
      const agent = this.#getAgent(role);
      if (!agent || shared.agents.pause(agent, failure.cause, resetsAt) !== undefined)
        return { kind: "skipped" };
      const cause = `The agent ${describeAgent(agent)} is still unreachable or at its limit: ${failure.cause}`;
      return { kind: "failed", failure: { ...failure, kind: "agent", cause } };
    }
    if (effect.kind === "add_subtasks") {
      const { task, list, status } = this.#claim;
      const { label } = this.#worker.options;
      const tasks = nestUnder(task.id, effect.tasks);
      const labels = label === undefined ? [] : [label];
      if (status === "owned") await list.plan(tasks.map((each) => ({ ...each, labels })));
      return { kind: "skipped" };
    }
    if (effect.kind === "note" || (effect.kind === "retry" && !effect.mutex))
      return { kind: "skipped" };
    if (effect.kind !== "sleep" || !effect.keepsSlot) this.#freeSlot();
    this.#countTime("waitingMs");
    if (effect.kind === "sleep") await clock.sleep(effect.milliseconds, signal);
    else if (effect.kind === "wait_for_agent")
      await clock.sleep(
        effect.until - clock.now(),
        AbortSignal.any([signal, this.#hooks.draining]),
      );
    else {
      this.#releaseMutex?.();
      this.#releaseMutex = await slots.acquireMutex(
        `${shared.isolation?.branch.name} ${effect.mutex}`,
      );
    }
    return { kind: "skipped" };
  }

  async #runStep(job: ActiveJob): Promise<JobEvent> {
    const { shared, slots } = this.#worker;
    const [claim, profile] = [this.#claim, this.#profile];
    if (shared.isIsolated && (job.phase === "queued" || job.phase === "check")) {
      // With no check the work lands at once, and the slot is kept for a task that it may free.
      if (profile.check) this.#freeSlot();
    } else if (job.phase === "guard" || (job.phase === "commit" && job.turn.kind === "done")) {
      if (profile.check && !shared.reviewer) this.#freeSlot();
    } else if (!this.#slot && job.phase !== "commit" && !getRun(job)) {
      this.#countTime("waitingMs");
      const permit = await slots.acquire();
      this.#slot = { ...takeSlotNumber(shared.slotLocks), permit };
      // The task may have changed during the wait.
      return { kind: "skipped" };
    }
    this.#countTime(buckets[job.phase]);
    const step = runPhase(job, { ...shared, claim, profile, slot: this.#slot?.number ?? 0 });
    try {
      for (;;) {
        const { done, value } = await step.next();
        if (done) return value;
        this.#countTime(buckets[this.#dispatch(value).job.phase as ActiveJob["phase"]]);
      }
    } catch (error) {
      if (this.#worker.branches.canWaitOut(error, shared.isolation?.plan))
        return { kind: "branch_unavailable", reason: error.message };
      const isTransient = error instanceof GitError && error.code === "git_failed";
      const isFatal = !isTransient && (error instanceof WorkError || error instanceof GitError);
      if (isFatal && !claim.signal.aborted) this.#fatal = error;
      return { kind: "error", cause: getMessage(error), isTransient };
    }
  }

  #freeSlot({ notify = true } = {}): void {
    if (!this.#slot) return;
    this.#slot.release();
    this.#slot.permit();
    this.#slot = undefined;
    if (notify) this.#hooks.onSlotFreed();
  }

  #countTime(next: keyof TimeSpent): void {
    const now = this.#worker.clock.now();
    this.#worker.time[this.#timer.bucket] += now - this.#timer.since;
    this.#timer = { since: now, bucket: next };
  }
}

function getWorkspace(job: Job): string | undefined {
  return job.phase === "done" ? undefined : job.workspace;
}
