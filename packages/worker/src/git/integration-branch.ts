import { createHash } from "node:crypto";
import type { Task, TaskId } from "@tasks/core";
import {
  type Branch,
  type Repository,
  type SavedWork,
  splitOutput,
  type Workspace,
} from "@tasks/git";
import { WorkError } from "../errors.js";
import type { Merge } from "../merge-queue/merge-queue.js";
import { formatTitle } from "./commit-messages.js";
import type { Remote } from "./remote.js";

/** A task's work: the commit `head`, which includes the integration branch as it was at `base`. */
export interface Work {
  base: string;
  head: string;
}

export function getDefaultBranchName(list: string): string {
  const safe = list.replace(/[^\p{L}\p{N}_-]+/gu, "-");
  if (safe === list) return `tasks/${list}`;
  return `tasks/${safe}-${createHash("sha256").update(list).digest("hex").slice(0, 6)}`;
}

/**
 * The branch that gathers finished work, and the branches `NAME-TASK-COMMIT` that keep the rest. It is
 * never checked out, and moves only by compare-and-swap, so any number of workers can share it.
 */
export class IntegrationBranch {
  readonly repository: Repository;
  readonly name: string;
  /** Where the branch lives, if not in the user's repository. */
  readonly remote: Remote | undefined;
  /** The user's HEAD when the worker started. */
  checkoutHead: string | undefined;
  /** The branches with unmerged work that this process has pushed. */
  readonly #pushed = new Set<string>();

  constructor(repository: Repository, name: string, remote?: Remote) {
    this.repository = repository;
    this.name = name;
    this.remote = remote;
  }

  findTip(): Promise<string | undefined> {
    return (
      this.remote?.fetchBranch(this.name) ?? this.repository.resolve(`refs/heads/${this.name}`)
    );
  }

  async getTip(): Promise<string> {
    const tip = await this.findTip();
    if (tip) return tip;
    throw new WorkError(
      "branch_unavailable",
      `The integration branch ${this.name} has been deleted.`,
    );
  }

  /** False if another worker has moved the branch since it was at `from`. */
  async advance(from: string | undefined, to: string): Promise<boolean> {
    if (from === to) return (await this.findTip()) === to;
    if (this.remote) return this.remote.moveBranch(this.name, to, from);
    await this.assertNotCheckedOut();
    return this.repository.moveBranch(this.name, to, from);
  }

  /** Moving a branch under a checkout would show there as changes that undo the work. */
  async assertNotCheckedOut(): Promise<void> {
    const folder = (await this.repository.getBranch(this.name))?.checkout;
    if (!folder) return;
    throw new WorkError(
      "branch_unavailable",
      `The integration branch ${this.name} is checked out in ${folder}. ` +
        "Switch to another branch there, or look at it with --detach.",
    );
  }

  /** The name to give `git merge`, if the branch has commits that the checkout lacks. */
  async findUnmergedName(): Promise<string | undefined> {
    const { repository, remote, name } = this;
    const [tip, head] = await Promise.all([this.findTip(), repository.resolve("HEAD")]);
    if (!tip || (head && (await repository.isAncestor(tip, head)))) return undefined;
    if (!remote) return name;
    await repository.git(["update-ref", `refs/remotes/${remote.name}/${name}`, tip]);
    return `${remote.name}/${name}`;
  }

  /** Writes the commit that would land the work on `onto`. No ref names it yet. */
  async merge({ base, head }: Partial<Work>, onto: string, message: string): Promise<Merge> {
    const { repository } = this;
    if (!base || !head || head === base) return { kind: "merged", commit: onto, unchanged: true };
    const [isRelated, { tree, conflicts }, ontoTree] = await Promise.all([
      repository.isAncestor(base, onto),
      repository.merge(onto, head),
      repository.getTree(onto),
    ]);
    if (!isRelated) return { kind: "outdated" };
    if (conflicts.length > 0) return { kind: "conflicted", files: conflicts };
    // A worker that lost its claim while it pushed may have landed this very work since.
    if (tree === ontoTree && (await repository.isAncestor(head, onto)))
      return { kind: "merged", commit: onto, unchanged: false };
    return {
      kind: "merged",
      commit: await repository.commit(tree, [onto, head], message),
      unchanged: tree === ontoTree,
    };
  }

  /** The merge with which the work landed, if a worker died before it could record that. */
  async findLanding({ base, head }: Partial<Work>): Promise<string | undefined> {
    if (!base || !head || head === base) return undefined;
    const range = ["--first-parent", "--parents", await this.getTip(), `^${base}`, "--"];
    const merges = splitOutput(await this.repository.git(["rev-list", ...range])).map((line) =>
      line.split(" "),
    );
    return merges.find(([, , merged]) => merged === head)?.[0];
  }

  /** The branch that a task's workspace is on. It exists only there. */
  getTaskBranch(id: TaskId): string {
    return `${this.name}-${id}`;
  }

  /** Named for its commit, so that saving never has to move a branch. */
  getKeptBranch(id: TaskId, commit: string): string {
    return `${this.getTaskBranch(id)}-${commit.slice(0, 8)}`;
  }

  async saveWork(workspace: Workspace, task: Pick<Task, "id" | "subject">): Promise<SavedWork> {
    const saved = await workspace.save(formatTitle(task), (commit) =>
      this.getKeptBranch(task.id, commit),
    );
    // Commits of the user's other branches are not the worker's to publish.
    if (!saved.problems.some(({ kind }) => kind === "foreign_commits"))
      await this.pushWork(task.id, saved);
    if (saved.superseded) {
      const name = this.getKeptBranch(task.id, saved.superseded);
      const backup = await this.repository.getBranch(name);
      if (backup?.commit === saved.superseded) await this.repository.deleteBranches([backup]);
      await this.remote?.moveBranch(name, undefined, saved.superseded);
    }
    return saved;
  }

  /** Puts unmerged work on the remote, if there is one, for other machines to go on from. */
  async pushWork(id: TaskId, { base, head }: Work): Promise<void> {
    const name = this.getKeptBranch(id, head);
    if (!this.remote || head === base || this.#pushed.has(name)) return;
    await this.remote.moveBranch(name, head, undefined);
    this.#pushed.add(name);
  }

  /** The work that a job names, with any commits that the user has added to its branch. */
  async findSavedWork(id: TaskId, { base, head }: Partial<Work>): Promise<Work | undefined> {
    if (!base || !head || head === base) return undefined;
    const { repository, remote } = this;
    const name = this.getKeptBranch(id, head);
    const tips = [await repository.resolve(`refs/heads/${name}`), await remote?.fetchBranch(name)];
    const found = tips.find((tip) => tip && tip !== head) ?? (await repository.resolve(head));
    return found ? { base, head: found } : undefined;
  }

  /** The branches with work that has not landed. */
  async listKeptBranches(): Promise<(Branch & { task: TaskId })[]> {
    return this.#parseKept(await this.repository.listBranches(`${this.name}-*`));
  }

  /** Deletes a task's branches that `commit` includes, apart from the one that keeps `commit` itself. */
  async deleteMergedBranches(id: TaskId, commit: string): Promise<void> {
    const { repository, remote } = this;
    const pattern = `${this.getTaskBranch(id)}-*`;
    const isSuperseded = (branch: Branch): boolean => branch.commit !== commit;
    const merged = await repository.listBranches(pattern, `--merged=${commit}`);
    await repository.deleteBranches(this.#parseKept(merged).filter(isSuperseded));
    for (const branch of this.#parseKept((await remote?.listBranches(pattern)) ?? []).filter(
      isSuperseded,
    )) {
      const isMerged =
        (await repository.resolve(branch.commit)) &&
        (await repository.isAncestor(branch.commit, commit));
      if (isMerged) await remote?.moveBranch(branch.name, undefined, branch.commit);
    }
  }

  #parseKept(branches: Branch[]): (Branch & { task: TaskId })[] {
    return branches.flatMap((branch) => {
      const task = branch.name.slice(this.name.length).match(/^-(\d+)-[0-9a-f]{8}$/)?.[1];
      return task ? { ...branch, task } : [];
    });
  }
}
