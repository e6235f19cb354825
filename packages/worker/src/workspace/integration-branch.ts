import { createHash } from "node:crypto";
import { git, gitIdentity } from "@tasks/runtime";
import { messageOf, WorkError } from "../errors.js";

export function defaultBranchOf(list: string): string {
  const safe = list.replace(/[^\p{L}\p{N}_-]+/gu, "-");
  if (safe === list) return `tasks/${list}`;
  return `tasks/${safe}-${createHash("sha256").update(list).digest("hex").slice(0, 6)}`;
}

/**
 * The branch that gathers finished work. It is never checked out, and moves only by compare and
 * swap, so any number of workers can share it and none can leave it half changed.
 */
export class IntegrationBranch {
  readonly repository: string;
  readonly name: string;
  readonly #reference: string;
  /** Names the user's branch that this one started from. Git drops it with the branch. */
  readonly #originKey: string;

  constructor(repository: string, name: string) {
    this.repository = repository;
    this.name = name;
    this.#reference = `refs/heads/${name}`;
    this.#originKey = `branch.${name}.tasksOrigin`;
  }

  /** Creates the branch, or brings one from an earlier time up to date with the checkout. */
  async prepare(notify: (message: string) => void): Promise<void> {
    const head = await this.#ask("rev-parse", "--verify", "HEAD^{commit}");
    if (head === undefined) {
      throw new WorkError(
        "no_commits",
        "Worktrees start from a commit, and this repository has none. Commit something first.",
      );
    }
    if ((await this.#ask("check-ref-format", "--branch", this.name)) !== this.name) {
      throw new WorkError("branch_unavailable", `"${this.name}" is not a name for a git branch.`);
    }
    await this.#assertNotCheckedOut();
    const checkout = await this.#git("branch", "--show-current");
    const tip = await this.#ask("rev-parse", "--verify", this.#reference);
    if (tip === undefined || !(await this.isAheadOfCheckout())) {
      await this.#startAt(head, tip);
      await this.#ask("config", this.#originKey, checkout);
      return;
    }
    if (await this.holds(head)) return;
    // Commits of some other branch that happens to be checked out are no part of this plan.
    const isOrigin = (await this.#ask("config", this.#originKey)) === checkout;
    if (isOrigin && (await this.#takeIn(head, tip))) return;
    notify(
      `${this.name} holds earlier work and lacks the checkout's latest commits. ` +
        "Tasks start from it as it is.",
    );
  }

  tip(): Promise<string> {
    return this.#git("rev-parse", "--verify", this.#reference);
  }

  async holds(commit: string): Promise<boolean> {
    return (await this.#ask("merge-base", "--is-ancestor", commit, this.#reference)) !== undefined;
  }

  async isAheadOfCheckout(): Promise<boolean> {
    return Boolean(await this.#ask("rev-list", "-1", `HEAD..${this.#reference}`, "--"));
  }

  /** False if another worker has moved the branch since it was at `from`. */
  async advance(from: string, to: string): Promise<boolean> {
    await this.#assertNotCheckedOut();
    try {
      await this.#git("update-ref", "-m", "tasks work", this.#reference, to, from);
      return true;
    } catch (error) {
      const tip = await this.tip().catch(() => from);
      if (tip === from) throw error;
      return tip === to;
    }
  }

  async #startAt(head: string, tip = ""): Promise<void> {
    await this.advance(tip, head).catch((error: unknown) => {
      throw new WorkError(
        "branch_unavailable",
        `Cannot use the branch ${this.name}. Name another. ${messageOf(error)}`,
      );
    });
  }

  /** Merges with no working tree, which takes git 2.38. False after a conflict. */
  async #takeIn(head: string, tip: string): Promise<boolean> {
    const tree = await this.#ask("merge-tree", "--write-tree", tip, head);
    if (tree === undefined) return false;
    const message = `Merge the checkout into ${this.name}`;
    const command = ["commit-tree", "--no-gpg-sign", "-p", tip, "-p", head, "-m", message, tree];
    const merge = await this.#git(...(await gitIdentity(this.repository)), ...command);
    return (await this.advance(tip, merge)) || this.holds(head);
  }

  /** Moving a branch under a checkout would show there as changes that undo the work. */
  async #assertNotCheckedOut(): Promise<void> {
    const folder = await this.#git("for-each-ref", "--format=%(worktreepath)", this.#reference);
    if (!folder) return;
    throw new WorkError(
      "branch_unavailable",
      `The integration branch ${this.name} is checked out in ${folder}. ` +
        "Switch to another branch there, or look at it with --detach.",
    );
  }

  #git(...args: string[]): Promise<string> {
    return git(this.repository, args);
  }

  /** Undefined where git's answer is no. */
  #ask(...args: string[]): Promise<string | undefined> {
    return this.#git(...args).catch(() => undefined);
  }
}
