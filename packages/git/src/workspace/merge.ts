import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type Repository, runMergeTree } from "../repository.js";
import { git, runGit } from "../run-git.js";
import { getSharedObjectsEnv } from "./save-work.js";

export interface MergeRequest {
  /** The commit to bring in, and what to call it in conflict markers. */
  onto: string;
  name: string;
  /** The base of the three-way merge. Default: the one that history gives. */
  mergeBase?: string;
}

const ownSide = "this-task";

/** Merges into the files and the index, where conflicts stay as they do after `git merge`. */
export async function mergeIntoFiles(
  repository: Repository,
  folder: string,
  head: string,
  { onto, name, mergeBase }: MergeRequest,
  signal?: AbortSignal,
): Promise<{ tree: string; conflicts: string[] }> {
  const commits = mergeBase ? await repository.withParent(mergeBase, [head, onto]) : [head, onto];
  // Git labels each side with the name that it was given, and looks in `refs/` first.
  const sides = [ownSide, /^(?:heads|tags|remotes|stash)(?:\/|$)/.test(name) ? "the-branch" : name];
  const refs = sides.map((side) => path.join(folder, ".git", "refs", side));
  for (const [at, ref] of refs.entries()) {
    mkdirSync(path.dirname(ref), { recursive: true });
    writeFileSync(ref, `${commits[at]}\n`);
  }
  const env = getSharedObjectsEnv(repository, folder);
  const { tree, conflicts, stages } = await runMergeTree(
    (args, options) => runGit(folder, args, { ...options, env }),
    sides,
  ).finally(() => {
    for (const ref of refs) rmSync(ref, { force: true });
  });

  await git(folder, ["read-tree", "--reset", "-u", tree], { signal });
  if (stages.length > 0) {
    // Mode 0 removes a path's merged entry, which cannot stand beside its stages.
    const removals = conflicts.map((file) => `0 ${"0".repeat(tree.length)}\t${file}`);
    const input = `${[...removals, ...stages].join("\0")}\0`;
    await git(folder, ["update-index", "-z", "--index-info"], { input });
  }
  return { tree, conflicts };
}
