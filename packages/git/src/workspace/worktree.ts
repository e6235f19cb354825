import path from "node:path";
import { GitError } from "../errors.js";
import { Repository } from "../repository.js";
import { readStatus } from "../status.js";
import { isFilledFolder } from "./problems.js";
import { Workspace } from "./workspace.js";

/** A workspace whose work goes to one branch of the user's repository. */
export interface Worktree {
  /** Any folder of the repository that it belongs to. */
  repository: string;
  path: string;
  branch: string;
  /** The commit that it started from. */
  base: string;
}

/** Checks out a new branch in a new folder. `base` is any revision, `HEAD` by default. */
export async function createWorktree(
  options: Omit<Worktree, "base"> & { base?: string },
): Promise<Worktree> {
  const { branch, base: revision = "HEAD" } = options;
  const workspace = await openWorkspace(options);
  const { repository, folder } = workspace;
  const base = await repository.resolve(revision);
  if (!base) throw new GitError("git_failed", `There is no commit ${revision} to start from.`);
  if (isFilledFolder(folder)) throw new GitError("git_failed", `${folder} already exists.`);
  await repository.git(["branch", "--no-track", "--", branch, base]);
  await workspace.reset(branch, base);
  return { repository: options.repository, path: options.path, branch, base };
}

/**
 * Commits whatever has changed, moves the branch there, and returns that commit. Any other commit
 * that was made in the folder gets a branch beside it, `BRANCH-COMMIT`.
 */
export async function commitWorktree(worktree: Worktree, message: string): Promise<string> {
  const workspace = await openWorkspace(worktree);
  const { repository } = workspace;
  const { head, branches } = await workspace.save(
    message,
    (commit) => `${worktree.branch}-${commit.slice(0, 8)}`,
  );
  const branch = await repository.getBranch(worktree.branch);
  // If the user has checked the branch out or committed to it, the work stays beside it.
  if (!branch || branch.checkout || !(await repository.isAncestor(branch.commit, head)))
    return head;
  const name = `${worktree.branch}-${head.slice(0, 8)}`;
  if ((await repository.moveBranch(branch.name, head, branch.commit)) && branches.includes(name)) {
    await repository.deleteBranches([{ name, commit: head }]);
  }
  return head;
}

/** Removes the folder, and the branch if asked. It refuses if the folder has unsaved work. */
export async function removeWorktree(
  worktree: Worktree,
  { deleteBranch = false } = {},
): Promise<void> {
  const workspace = await openWorkspace(worktree);
  const { repository, folder } = workspace;
  const { changed, untracked } = await readStatus(folder);
  if (changed.length + untracked.length === 0) await commitWorktree(worktree, "-");
  if (changed.length + untracked.length > 0 || new Workspace(repository, folder).hasUnsavedWork) {
    throw new GitError("git_failed", `${folder} holds uncommitted work, and is left in place.`);
  }
  await workspace.remove();
  const branch = deleteBranch && (await repository.getBranch(worktree.branch));
  if (branch) await repository.deleteBranches([branch]);
}

async function openWorkspace(worktree: Pick<Worktree, "repository" | "path">): Promise<Workspace> {
  const folder = path.resolve(worktree.repository, worktree.path);
  return new Workspace(await Repository.open(worktree.repository), folder);
}
