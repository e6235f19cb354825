import { GitError } from "../errors.js";
import type { Remote } from "../remote.js";
import type { Branch, Repository } from "../repository.js";
import type { SavedWork, Workspace } from "../workspace/workspace.js";

/** A task's work: the change from `base`, a commit of the integration branch, to `head`. */
export interface Work {
  base: string;
  head: string;
  /** What stands for `head` on the remote: one commit on `base`, with the same files. */
  snapshot?: string;
}

type WriteCommit = (tree: string, parents: string[], message: string) => Promise<string>;

export interface KeptBranch extends Branch {
  /** Absent for an old tip of the integration branch. */
  task?: string;
}

/** Named for its commit, so that saving never has to move a branch. */
export function getKeptBranchName(branch: string, task: string, commit: string): string {
  return `${branch}-${task}-${commit.slice(0, 8)}`;
}

export function isKeptBranchName(name: string): boolean {
  return /-(?:\d+|old)-[0-9a-f]{8}$/.test(name);
}

/** The branches `NAME-TASK-COMMIT` and `NAME-old-COMMIT` beside the integration branch `NAME`. */
export class KeptBranches {
  readonly #repository: Repository;
  readonly #prefix: string;
  readonly #remote: Remote | undefined;
  readonly #commit: WriteCommit;

  constructor(repository: Repository, prefix: string, commit: WriteCommit, remote?: Remote) {
    this.#commit = commit;
    this.#repository = repository;
    this.#prefix = prefix;
    this.#remote = remote;
  }

  /** The branch that a task's workspace is on. It exists only there. */
  getTaskBranch(task: string): string {
    return `${this.#prefix}-${task}`;
  }

  getName(task: string, commit: string): string {
    return getKeptBranchName(this.#prefix, task, commit);
  }

  async list(task = "*"): Promise<KeptBranch[]> {
    const branches = await this.#repository.listBranches(`${this.#prefix}-${task}-*`);
    // Version 0.1.0 ended its names in six letters, which outside `tasks/` could be the user's own word.
    const ending = this.#prefix.startsWith("tasks/") ? "[0-9a-f]{8}|[0-9a-z]{6}" : "[0-9a-f]{8}";
    return branches.flatMap((branch) => {
      const match = branch.name.slice(this.#prefix.length).match(`^-(?:(\\d+)|old)-(?:${ending})$`);
      return match ? { ...branch, task: match[1] } : [];
    });
  }

  /** Copies a workspace's work to the user's repository. */
  async save(task: string, workspace: Workspace, message: string): Promise<SavedWork> {
    const saved = await workspace.save(message, (commit) => this.getName(task, commit));
    const { superseded } = saved;
    if (superseded) await this.#delete(task, async (commit) => commit === superseded);
    return saved;
  }

  async keep(task: string, commit: string): Promise<void> {
    await this.#repository.moveBranch(this.getName(task, commit), commit, undefined);
  }

  /** Returns the name of the branch that now has the tip. */
  async keepOldTip(tip: string): Promise<string> {
    const name = this.getName("old", tip);
    await (this.#remote ?? this.#repository).moveBranch(name, tip, undefined);
    return name;
  }

  /**
   * Puts work on the remote, if there is one, for other machines to go on from, and returns its
   * snapshot. A file that was committed and then removed thus stays on this machine.
   */
  async push(task: string, { base, head }: Work, title: string): Promise<string | undefined> {
    const remote = this.#remote;
    // Work that began on the user's unpushed commits would take them along.
    if (!remote || head === base || !(await remote.isKnownToHave(base))) return undefined;
    const [name, tree] = [this.getName(task, head), await this.#repository.getTree(head)];
    const snapshot = await this.#commit(tree, [base], title);
    const isPushed = await remote
      .moveBranch(name, snapshot, undefined)
      .catch((error: unknown) => this.rethrowRefusal(error, base));
    if (isPushed) return snapshot;
    // An earlier push has made the branch, and someone may have added to it since.
    const [existing] = await remote.fetchBranches([name]);
    return existing && (await this.#repository.getTree(existing)) === tree ? existing : snapshot;
  }

  /**
   * Throws `content_refused` if the remote takes a new branch at `base`, and not one at `commit`.
   * Without `commit`, `error` is from such a branch already.
   */
  async rethrowRefusal(error: unknown, base: string, commit?: string): Promise<never> {
    const remote = this.#remote;
    if (!remote || !(error instanceof GitError && error.code === "push_refused")) throw error;
    const isAccepted = async (probed: string): Promise<boolean> => {
      const name = this.getName("0", probed);
      const hasMoved = await remote.moveBranch(name, probed, undefined).catch(() => false);
      if (hasMoved) await remote.moveBranch(name, undefined, probed).catch(() => {});
      return hasMoved;
    };
    const isContent = !(commit && (await isAccepted(commit))) && (await isAccepted(base));
    throw isContent ? new GitError("content_refused", error.message) : error;
  }

  /**
   * Fetches work if need be. `commit` has its files, and `added` is the tip of its branch if someone
   * has committed there. Both are undefined if the work is not to be found.
   */
  async locate(task: string, work: Work): Promise<{ commit?: string; added?: string }> {
    const { head, snapshot = head } = work;
    const name = this.getName(task, head);
    const pushed = (await this.#remote?.fetchBranches([name]))?.[0];
    const [local, ...copies] = await this.#repository.resolveAll([
      `refs/heads/${name}`,
      head,
      snapshot,
    ]);
    const added = [local, pushed].find((tip) => tip && tip !== head && tip !== snapshot);
    return { commit: copies.find(Boolean), added };
  }

  /** Deletes the task's branches that the work includes, and the work's own if it has landed. */
  async deleteSuperseded(task: string, work: Work, hasLanded: boolean): Promise<void> {
    const { head, snapshot = head } = work;
    await this.#delete(task, async (commit) => {
      if (commit === head || commit === snapshot) return hasLanded;
      return (
        (await this.#repository.listCommits([commit, `^${head}`, `^${snapshot}`])).length === 0
      );
    });
  }

  /** Deletes the task's branches, except those that someone has committed to. */
  deleteUnchanged(task: string): Promise<void> {
    return this.#delete(task, async (commit, name) => name === this.getName(task, commit));
  }

  /** A branch on the remote is judged as the commit that it is named for, while it has that commit's files. */
  async #delete(
    task: string,
    isDisposable: (commit: string, name: string) => Promise<boolean>,
  ): Promise<void> {
    const [repository, remote] = [this.#repository, this.#remote];
    for (const { name, commit } of (await remote?.listBranches([
      `${this.getTaskBranch(task)}-*`,
    ])) ?? []) {
      const [tip, named] = await repository.resolveAll([commit, name.slice(-8)]);
      if (!tip || !/^-\d+-[0-9a-f]{8}$/.test(name.slice(this.#prefix.length))) continue;
      const isSnapshot =
        named && (await repository.getTree(named)) === (await repository.getTree(tip));
      if (await isDisposable(isSnapshot ? named : tip, name))
        await remote?.moveBranch(name, undefined, tip);
    }
    const disposable: Branch[] = [];
    for (const branch of await this.list(task))
      if (await isDisposable(branch.commit, branch.name)) disposable.push(branch);
    await repository.deleteBranches(disposable);
  }
}
