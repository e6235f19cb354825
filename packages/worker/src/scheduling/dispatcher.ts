import { formatIds, type TaskId, type TaskWithContext } from "@tasks/core";
import type { Repository } from "@tasks/git";
import type { WorkerContext } from "../context.js";
import { getMessage } from "../errors.js";
import { stopOrphanedRuns } from "../executors/runs.js";
import { findMissingBlockers } from "../git/blocker-commits.js";
import { migrateOldWorktree, type OldWorktree } from "../git/old-worktrees.js";
import type { Claim } from "../job/claim.js";
import type { Outcome } from "../job/effects.js";
import type { Job } from "../job/job.js";
import { JobRunner, type RunnerHooks } from "../job/job-runner.js";
import { chooseProfile, loadJob } from "../job/load-job.js";
import { newJob } from "../job/reducer.js";

/** A task that is taken away each time would otherwise be run for ever. */
const maxLosses = 3;

/** Takes a claimed task from its stored job to the end of the claim, and clears up after it. */
export class Dispatcher {
  /** Tasks that this worker cannot do, each with the reason. They are left as they were. */
  readonly left = new Map<TaskId, { subject: string; reason: string }>();

  readonly #worker: WorkerContext;
  readonly #repository: Repository | undefined;
  readonly #oldWorktrees: OldWorktree[];
  readonly #losses = new Map<TaskId, number>();
  /** Tasks that this worker has landed itself, so that their commits need no looking for. */
  readonly #landed = new Set<TaskId>();

  constructor(
    worker: WorkerContext,
    repository: Repository | undefined,
    oldWorktrees: OldWorktree[],
  ) {
    this.#worker = worker;
    this.#repository = repository;
    this.#oldWorktrees = oldWorktrees;
  }

  /** Calls `permit` when the task no longer needs its slot. */
  async run(claim: Claim, permit: () => void, hooks: RunnerHooks): Promise<Outcome> {
    const { id } = claim.task;
    let runner: JobRunner | Outcome | undefined;
    try {
      runner = await this.#createRunner(claim, permit, hooks);
      const outcome = runner instanceof JobRunner ? await runner.run() : runner;
      const { kind } = outcome.ending;
      if (kind === "lost") this.#losses.set(id, (this.#losses.get(id) ?? 0) + 1);
      else this.#losses.delete(id);
      if (kind === "completed" && outcome.ending.task.commit) this.#landed.add(id);
      return outcome;
    } catch (error) {
      await claim.list.release(id).catch(() => {});
      if (!claim.signal.aborted || error !== claim.signal.reason) throw error;
      return { ending: { kind: "released", task: claim.task, reason: getMessage(error) } };
    } finally {
      if (!(runner instanceof JobRunner)) permit();
    }
  }

  /** Deletes the task's branches whose work has landed, or is on a newer branch. */
  async cleanUpBranches({ ending: { task } }: Outcome): Promise<void> {
    const { isolation, emit } = this.#worker;
    const newest = task.commit ?? task.job?.head;
    if (!isolation || !newest) return;
    await isolation.branch.deleteMergedBranches(task.id, newest).catch((error: unknown) => {
      emit({
        kind: "notice",
        message: `The branches of #${task.id} were not cleared up. ${getMessage(error)}`,
      });
    });
  }

  async #createRunner(
    claim: Claim,
    permit: () => void,
    hooks: RunnerHooks,
  ): Promise<JobRunner | Outcome> {
    const worker = this.#worker;
    const { task } = claim;
    if (task.attempts) await stopOrphanedRuns(worker.options.runtime, task.id);
    const losses = this.#losses.get(task.id) ?? 0;
    if (losses >= maxLosses)
      return this.#hold(claim, `It was taken from the worker ${losses} times`);
    const choice = chooseProfile(task, worker.options);
    if ("refusal" in choice) return this.#hold(claim, choice.refusal);
    const job = loadJob(task, choice.name, worker);
    if ("refusal" in job) return this.#leave(claim, job.refusal);
    const missing = await this.#findMissingBlockers(task);
    if (missing.length > 0) {
      const ways =
        "Merge or fetch that work, share it with --remote, or start anyway with --ignore-missing-commits";
      return this.#leave(claim, `The commits of ${formatIds(missing)} are not here. ${ways}`);
    }
    return new JobRunner(
      worker,
      claim,
      choice.profile,
      { ...job, ...(await this.#migrate(task.id)) },
      permit,
      hooks,
    );
  }

  async #findMissingBlockers({ blockerResults }: TaskWithContext): Promise<TaskId[]> {
    const { options, isolation } = this.#worker;
    const blockers = blockerResults.filter(({ id, commit }) => commit && !this.#landed.has(id));
    if (blockers.length === 0 || options.ignoreMissingCommits) return [];
    const repository = this.#repository;
    const tip = await (isolation?.branch.getTip() ?? repository?.resolve("HEAD"));
    return repository && tip
      ? findMissingBlockers(options.list, repository, tip, blockers)
      : blockers.map(({ id }) => id);
  }

  async #migrate(id: TaskId): Promise<Partial<Job>> {
    const { isolation, warn } = this.#worker;
    const at = this.#oldWorktrees.findIndex(({ taskId }) => taskId === id);
    const [old] = at < 0 ? [] : this.#oldWorktrees.splice(at, 1);
    return old && isolation ? migrateOldWorktree(old, isolation.branch, warn) : {};
  }

  async #hold(claim: Claim, cause: string): Promise<Outcome> {
    const { id, subject, job = newJob } = claim.task;
    await claim.save({
      job,
      status: "pending",
      note: cause,
      hold: `Failed: ${cause}`,
      holdKind: "failed",
    });
    return {
      ending: {
        kind: "failed",
        task: claim.task,
        failure: { id, subject, attempts: 0, kind: "error", cause },
      },
    };
  }

  async #leave(claim: Claim, reason: string): Promise<Outcome> {
    const { id, subject } = claim.task;
    this.left.set(id, { subject, reason });
    return {
      ending: { kind: "released", task: await claim.list.release(id), reason },
      isSkipped: true,
    };
  }
}
