import { GitError } from "@tasks/git";
import type { Isolation } from "../steps/context.js";
import type { WorkerContext } from "./context.js";
import { StaleReviews } from "./stale-reviews.js";
import type { TaskPicker } from "./task-picker.js";

/** Git tells nobody of a change, so a worker looks. Asking a remote costs more. */
const pollMs = { local: 4000, remote: 60_000 };

/** Notices what the user does in git while the worker waits. */
export class BranchWatcher {
  readonly #worker: WorkerContext;
  readonly #picker: TaskPicker;
  readonly #reviews: StaleReviews;
  #polledAt = performance.now();
  readonly #seen = new Map<Isolation | undefined, string>();

  constructor(worker: WorkerContext, picker: TaskPicker) {
    this.#worker = worker;
    this.#picker = picker;
    this.#reviews = new StaleReviews(worker);
  }

  /**
   * True if a branch or its base has moved, or a branch has become free. It waits for no check. Free slots wait for it, so a
   * busy worker looks only at the branches that a task or a review depends on.
   */
  async poll({ isBusy }: { isBusy: boolean }): Promise<boolean> {
    const { options, shared } = this.#worker;
    const interval = pollMs[options.remote === undefined ? "local" : "remote"];
    if (performance.now() - this.#polledAt < interval) return false;
    this.#polledAt = performance.now();
    let hasMoved = await this.#picker.reconsiderBranches();
    const inReview = isBusy ? await this.#reviews.listBranches() : [];
    for (const isolation of await this.#listWatched()) {
      if (isBusy && !this.#hasWaitingTasks(isolation) && !inReview.includes(isolation?.branch.name))
        continue;
      // The next step that needs git reports any failure.
      const tips = await (isolation?.base.read() ?? shared.repository?.resolve("HEAD"))?.catch(
        () => undefined,
      );
      const seen = JSON.stringify(tips);
      if (!tips || seen === this.#seen.get(isolation)) continue;
      this.#seen.set(isolation, seen);
      hasMoved = true;
      const tip = typeof tips === "string" ? tips : tips.tip;
      await this.#onTip(isolation, tip).catch(() => {});
    }
    return hasMoved;
  }

  /** Brings the branches up to date with their bases, and looks again at the tasks that lacked their blockers' work. */
  async update(): Promise<void> {
    for (const isolation of await this.#listWatched()) {
      const isRequired = this.#hasWaitingTasks(isolation);
      try {
        const tip = await isolation?.follower.getTip({ isRequired });
        await this.#onTip(isolation, tip ?? "HEAD");
      } catch (error) {
        // A user who is looking at the branch, or holds one of git's locks, must not end a waiting worker.
        if (!(error instanceof GitError) || error.code === "remote_unavailable") throw error;
        const message = `The branch was not brought up to date. ${error.message}`;
        this.#worker.shared.emit({ kind: "notice", message });
      }
    }
  }

  async #onTip(isolation: Isolation | undefined, tip: string): Promise<void> {
    await this.#picker.reconsider(isolation, tip);
    if (isolation) await this.#reviews.withdraw(isolation, tip);
  }

  /** Undefined stands for the user's checkout. */
  async #listWatched(): Promise<(Isolation | undefined)[]> {
    const active = await this.#worker.branches.listActive();
    return this.#hasWaitingTasks(undefined) ? [...active, undefined] : active;
  }

  #hasWaitingTasks(isolation: Isolation | undefined): boolean {
    return [...this.#picker.declined.values()].some(
      (declined) => declined.lacksBlockers && declined.isolation === isolation,
    );
  }
}
