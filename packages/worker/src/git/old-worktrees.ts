import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import type { TaskId } from "@tasks/core";
import { git } from "@tasks/git";
import { livenessOf } from "@tasks/process";
import type { Job } from "../job/job.js";
import type { IntegrationBranch } from "./integration-branch.js";

// Version 0.1.0 gave each attempt a git worktree, and kept its progress in a file beside it.

export interface OldWorktree {
  file: string;
  path: string;
  branch: string;
  base: string;
  worker: string;
  integration: string;
  taskId: TaskId;
  title: string;
  isReady?: boolean;
  /** The commit with all its work and, if the executor had finished, its result. */
  work?: string;
  result?: string;
}

/** What dead workers of that version left for this branch. */
export function listOldWorktrees(runsFolder: string, branch: string): OldWorktree[] {
  const folder = path.join(runsFolder, "worktrees");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^task-.*\.json$/.test(name))
    .map((name) => path.join(folder, name))
    .map((file): OldWorktree => ({ ...JSON.parse(readFileSync(file, "utf8")), file }))
    .filter((record) => record.integration === branch && livenessOf(record.worker) === "dead");
}

/** Saves an old worktree's work on a branch, removes the worktree, and returns the job that goes on from it. */
export async function migrateOldWorktree(
  old: OldWorktree,
  branch: IntegrationBranch,
  warn: (message: string) => void,
): Promise<Partial<Job>> {
  const { repository } = branch;
  const { base, result } = old;
  const isThere = existsSync(path.join(old.path, ".git"));
  const oldBranch = await repository.getBranch(old.branch);
  let head = old.work ?? oldBranch?.commit ?? base;
  if (isThere && old.isReady && !old.work) {
    await git(old.path, ["add", "--all"]);
    const [tree, parent] = await Promise.all([
      git(old.path, ["write-tree"]),
      git(old.path, ["rev-parse", "HEAD"]),
    ]);
    head =
      tree === (await repository.getTree(parent))
        ? parent
        : await repository.commit(tree, [parent], old.title);
  }
  if (head !== base)
    await repository.moveBranch(branch.getKeptBranch(old.taskId, head), head, undefined);

  const hasNested =
    isThere && old.isReady && /^160000/m.test(await git(old.path, ["ls-files", "--stage"]));
  if (hasNested)
    warn(`The worktree ${old.path} is left in place, since it may hold work in a submodule.`);
  else if (isThere)
    await repository.git(["worktree", "remove", "--force", "--force", "--", old.path]);
  if (oldBranch && !hasNested && (await repository.isAncestor(oldBranch.commit, head))) {
    await repository.deleteBranches([{ ...oldBranch, checkout: undefined }]);
  }
  rmSync(old.file, { force: true });
  if (result !== undefined) return { phase: "queued", base, head, turn: { kind: "done", result } };
  return head === base ? {} : { base, head, feedback: { kind: "interrupted" } };
}
