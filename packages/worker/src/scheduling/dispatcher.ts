import { randomBytes } from "node:crypto";
import type { TaskId } from "@tasks/core";
import { getMachineId } from "@tasks/process";
import { getMessage } from "../errors.js";
import { isAgent } from "../executor.js";
import { admit, chooseProfile } from "../job/admit.js";
import type { ActiveJob } from "../job/job.js";
import { getProfile, type Profile } from "../options.js";
import type { Claim } from "../runs/claim.js";
import { stopOrphanedRuns } from "../runs/run-step.js";
import { onBranch, type WorkerContext } from "./context.js";
import { decline, type Outcome, storeEffect } from "./effects.js";
import { JobRunner, type RunnerHooks } from "./job-runner.js";
import { adoptOldWorktree } from "./old-worktrees.js";

/** A task that is taken away each time would otherwise be run for ever. */
const maxLosses = 3;

/** Takes a claimed task from its stored job to the end of the claim, and clears up after it. */
export class Dispatcher {
  readonly #worker: WorkerContext;
  readonly #losses = new Map<TaskId, number>();

  constructor(worker: WorkerContext) {
    this.#worker = worker;
  }

  /** Calls `permit` when the task no longer needs its slot. */
  async run(claim: Claim, permit: () => void, hooks: RunnerHooks): Promise<Outcome> {
    const { id } = claim.task;
    let runner: JobRunner | undefined;
    try {
      const destination = await this.#worker.branches.open(claim.task);
      if ("refusal" in destination)
        return await decline(claim, {
          kind: "decline",
          reason: destination.refusal,
          lacksBranch: true,
        });
      const { isolation } = destination;
      const worker = onBranch(this.#worker, isolation);
      const admitted = await this.#admit(worker, claim);
      if ("ending" in admitted) return admitted;
      runner = new JobRunner(worker, claim, admitted.profile, permit, hooks);
      const outcome = await runner.run(admitted.job);
      if (outcome.ending.kind === "lost") this.#losses.set(id, (this.#losses.get(id) ?? 0) + 1);
      else this.#losses.delete(id);
      return { ...outcome, isolation };
    } catch (error) {
      await claim.list.release(id).catch(() => {});
      if (!claim.signal.aborted || error !== claim.signal.reason) throw error;
      return { ending: { kind: "released", task: claim.task, reason: getMessage(error) } };
    } finally {
      if (!runner) permit();
    }
  }

  /** Deletes the task's branches whose work has landed, or is on a newer branch. */
  async cleanUpBranches(
    { task, job }: Claim,
    { ending, declined, isolation }: Outcome,
  ): Promise<void> {
    const { emit } = this.#worker.shared;
    // In these two cases the job in memory is not the stored one, which may still name an older branch.
    if (!isolation || !job?.work || declined || ending.kind === "lost") return;
    const hasLanded = job.phase === "done" && job.hasLanded;
    try {
      await isolation.branch.kept.deleteSuperseded(task.id, job.work, hasLanded);
      if (hasLanded && job.updatesBranch) await isolation.branch.kept.deleteUnchanged(task.id);
      const earlier = hasLanded && job.work.earlier;
      if (earlier) await isolation.branch.kept.deleteSuperseded(task.id, earlier, true);
    } catch (error) {
      emit({
        kind: "notice",
        message: `The branches of #${task.id} were not cleared up. ${getMessage(error)}`,
      });
    }
  }

  async #admit(
    { options, shared }: WorkerContext,
    claim: Claim,
  ): Promise<{ job: ActiveJob; profile: Profile } | Outcome> {
    const { task } = claim;
    const choice = chooseProfile(task, Object.keys(options.profiles ?? {}));
    const name = "name" in choice ? choice.name : undefined;
    const profile = getProfile(options, name ?? "") as Profile;
    const job = admit(task, {
      place: {
        repository: shared.root,
        machine: getMachineId(),
        branch: shared.isolation?.branch.name,
        remote: options.remote,
      },
      profile: name,
      nonce: randomBytes(8).toString("hex"),
      isAgent: isAgent(profile.executor),
      isUnheld: options.unhold?.some((id) => String(id) === task.id) === true,
    });
    if ("refusal" in job) return decline(claim, { kind: "decline", reason: job.refusal });
    if (task.attempts) await stopOrphanedRuns(options.runtime, task.id);

    const losses = this.#losses.get(task.id) ?? 0;
    const cause =
      losses >= maxLosses
        ? `It was taken from the worker ${losses} times`
        : "refusal" in choice && choice.refusal;
    if (!cause) return { job: await adoptOldWorktree(shared, task.id, job), profile };
    claim.job = job;
    const effect = {
      kind: "fail",
      failure: { kind: "error", cause },
      attempt: job.attempt,
      hold: true,
    } as const;
    return (await storeEffect(shared, claim, effect, 0)) as Outcome;
  }
}
