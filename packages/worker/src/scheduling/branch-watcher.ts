import { GitError } from "@tasks/git";
import type { WorkerContext } from "./context.js";
import type { TaskPicker } from "./task-picker.js";

/** Git tells nobody of a change, so a worker looks. Asking a remote costs more. */
const pollMs = { local: 4000, remote: 60_000 };

/** Notices what the user does in git while the worker waits. */
export class BranchWatcher {
  readonly #worker: WorkerContext;
  readonly #picker: TaskPicker;
  #polledAt = performance.now();
  #seen: string | undefined;

  constructor(worker: WorkerContext, picker: TaskPicker) {
    this.#worker = worker;
    this.#picker = picker;
  }

  /** True if the branch or its base has moved. It waits for no check. */
  async poll(): Promise<boolean> {
    const { isolation, repository } = this.#worker.shared;
    const interval = pollMs[isolation?.branch.remote ? "remote" : "local"];
    if (
      performance.now() - this.#polledAt < interval ||
      (!isolation && this.#picker.left.size === 0)
    )
      return false;
    this.#polledAt = performance.now();
    // The next step that needs git reports any failure.
    const tips = await (isolation?.base.read() ?? repository?.resolve("HEAD"))?.catch(
      () => undefined,
    );
    const [before, seen] = [this.#seen, JSON.stringify(tips)];
    this.#seen = seen;
    if (!tips || seen === before) return false;
    await this.#picker.reconsider(typeof tips === "string" ? tips : tips.tip).catch(() => {});
    return true;
  }

  /** Brings the branch up to date with its base, and looks again at the tasks that lacked their blockers' work. */
  async update(): Promise<void> {
    const { isolation, emit } = this.#worker.shared;
    const isRequired = [...this.#picker.left.values()].some(({ lacksBlockers }) => lacksBlockers);
    try {
      await this.#picker.reconsider((await isolation?.follower.getTip({ isRequired })) ?? "HEAD");
    } catch (error) {
      // A user who is looking at the branch, or holds one of git's locks, must not end a waiting worker.
      if (!(error instanceof GitError) || error.code === "remote_unavailable") throw error;
      emit({ kind: "notice", message: `The branch was not brought up to date. ${error.message}` });
    }
  }
}
