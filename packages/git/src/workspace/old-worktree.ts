import { existsSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../repository.js";
import { git } from "../run-git.js";

/** A git worktree, in which version 0.1.0 ran an attempt. */
export interface OldWorktree {
  path: string;
  branch: string;
  base: string;
  title: string;
  /** Its files were checked out in full. */
  isReady?: boolean;
  /** The commit with all its work, if that was made. */
  work?: string;
}

/** Passes the worktree's work to `keep`, and removes the worktree unless a submodule may hold more. */
export async function saveOldWorktree(
  repository: Repository,
  old: OldWorktree,
  keep: (head: string) => Promise<void>,
): Promise<{ head: string; isLeftInPlace: boolean }> {
  const isThere = existsSync(path.join(old.path, ".git"));
  const oldBranch = await repository.getBranch(old.branch);
  let head = old.work ?? oldBranch?.commit ?? old.base;
  if (isThere && old.isReady && !old.work) {
    await git(old.path, ["add", "--all"]);
    const tree = await git(old.path, ["write-tree"]);
    head = await git(old.path, ["rev-parse", "HEAD"]);
    if (tree !== (await repository.getTree(head)))
      head = await repository.commit(tree, [head], old.title);
  }
  if (head !== old.base) await keep(head);

  if (isThere && old.isReady && /^160000/m.test(await git(old.path, ["ls-files", "--stage"])))
    return { head, isLeftInPlace: true };
  if (isThere) await repository.git(["worktree", "remove", "--force", "--force", "--", old.path]);
  if (oldBranch && (await repository.isAncestor(oldBranch.commit, head)))
    await repository.deleteBranches([{ ...oldBranch, checkout: undefined }]);
  return { head, isLeftInPlace: false };
}
