import type { Task } from "@tasks/core";
import { hasCode } from "../errors.js";
import { hasChange } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import type { Isolation } from "../steps/context.js";
import type { WorkerContext } from "./context.js";

/** Takes work back from a person's review once it conflicts, since its repair may change what they would approve. */
export class StaleReviews {
  readonly #worker: WorkerContext;
  /** By task, the work and the tip that were last compared. */
  readonly #compared = new Map<string, string>();

  constructor(worker: WorkerContext) {
    this.#worker = worker;
  }

  /** The names of the branches for which work waits for a review. */
  async listBranches(): Promise<(string | undefined)[]> {
    return (await this.#listWaiting()).map((task) => readJob(task)?.place.branch);
  }

  /** The task is then claimed again, and its job finds the conflict in the queue. */
  async withdraw({ branch }: Isolation, tip: string): Promise<void> {
    for (const task of await this.#listWaiting()) {
      const { place, work } = readJob(task) ?? {};
      if (place?.branch !== branch.name || !hasChange(work) || work.update || work.base === tip)
        continue;
      const key = `${work.head} ${tip}`;
      if (this.#compared.get(task.id) === key) continue;
      this.#compared.set(task.id, key);
      const { commit } = await branch.kept.locate(task.id, work);
      const merged = commit && (await branch.repository.replay(tip, work.base, commit));
      if (merged && merged.conflicts.length > 0) await this.#liftHold(task);
    }
  }

  async #listWaiting(): Promise<Task[]> {
    const { list, label, plan } = this.#worker.options;
    const { tasks } = await list.list({ stage: "on_hold", label, plan });
    return tasks.filter(({ holdKind }) => holdKind === "review");
  }

  async #liftHold({ id, hold }: Task): Promise<void> {
    const { list, emit } = this.#worker.shared;
    try {
      await list.update(id, { hold: "" }, { expect: { hold, status: "pending" } });
      emit({
        kind: "notice",
        message: `#${id} now conflicts, and is repaired before you review it.`,
      });
    } catch (error) {
      // A person was quicker, or this worker runs inside another's task.
      if (!hasCode(error, "conflict", "needs_person")) throw error;
    }
  }
}
