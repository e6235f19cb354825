import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { toFilePath } from "../paths.js";
import type { Repository } from "../repository.js";
import { git, splitOutput } from "../run-git.js";
import { dropDeadRefs, writeHead } from "./git-folder.js";
import type { WorkProblem } from "./problems.js";
import type { Checkpoint } from "./save-work.js";
import { readGitFile, readUsersCommits } from "./stray-commits.js";

/**
 * Git writes no object that it can borrow, so the user's `git gc` may prune a part of a commit that
 * was made in the workspace. This drops what is damaged, and leaves the files for the next save.
 * It returns what the files cannot make up for, or undefined if nothing was damaged.
 */
export async function dropDamagedHistory(
  repository: Repository,
  folder: string,
  { branch, base, head, merging = base }: Checkpoint,
): Promise<WorkProblem[] | undefined> {
  await dropDeadRefs(folder);
  const borrowed = [base, head, merging, ...readUsersCommits(folder)];
  const existing = await repository.filterExisting(borrowed);
  if (!existing.has(head)) return undefined;
  /** Undefined if the history leads to a commit that has been pruned. */
  const walk = (...args: string[]): Promise<string[] | undefined> =>
    git(folder, ["rev-list", ...args, "--stdin"], {
      input: [...existing].map((commit) => `^${commit}\n`).join(""),
    }).then(splitOutput, (error: unknown) =>
      borrowed.every((commit) => existing.has(commit)) ? Promise.reject(error) : undefined,
    );
  const isDamaged = async (...args: string[]): Promise<boolean> =>
    (await walk("--objects", "--missing=print", ...args))?.some((line) => line[0] === "?") ?? true;
  if (!(await isDamaged("--all", "--reflog", "--indexed-objects"))) return undefined;

  const lost: string[] = [];
  if (await isDamaged("HEAD")) {
    const history = await walk("--boundary", "--reverse", "HEAD");
    if (history) await squashHead(repository, folder, history);
    else {
      writeHead(folder, branch, head);
      lost.push("the commits of HEAD");
    }
  }
  for (const log of ["HEAD", "refs/stash"]) {
    const intact: string[] = [];
    for (const line of splitOutput(readGitFile(folder, `logs/${log}`))) {
      const [from = "", to = ""] = line.split(" ", 2).map((id) => (/^0+$/.test(id) ? head : id));
      const isStash = log !== "HEAD";
      if (!(await isDamaged(to, isStash ? to : from))) intact.push(`${line}\n`);
      else if (isStash) lost.push(`the stash ${to.slice(0, 8)}`);
      else if (line.includes("\tcheckout:") && (await isDamaged(from)))
        lost.push(`the commit ${from.slice(0, 8)}`);
    }
    const file = path.join(folder, ".git", "logs", log);
    if (existsSync(file)) writeFileSync(file, intact.join(""));
  }
  const refs = await git(folder, ["for-each-ref", "--format=%(objectname) %(refname)"]);
  for (const [commit = "", ref = ""] of splitOutput(refs).map((line) => line.split(" "))) {
    if (existing.has(commit) || !(await isDamaged(commit))) continue;
    // Deleting the stash's ref would take its intact entries too.
    const stash =
      ref === "refs/stash" &&
      splitOutput(readGitFile(folder, `logs/${ref}`))
        .at(-1)
        ?.split(" ")[1];
    await git(folder, ["update-ref", ...(stash ? [ref, stash] : ["-d", ref])]);
    if (ref.startsWith("refs/heads/")) lost.push(`the branch ${ref.slice(11)}`);
  }
  await rebuildIndex(folder);
  const message = `A git gc outside this folder damaged ${lost.join(", ")}, which had to be dropped. Make sure that the files hold all of the task's work, and nothing else`;
  return lost.length > 0 ? [{ kind: "stray_commit", message }] : [];
}

/** The new commit keeps HEAD's place in `history`, by which a save tells a merge or another's branch. */
async function squashHead(
  repository: Repository,
  folder: string,
  history: string[],
): Promise<void> {
  const boundary = history.flatMap((line) => (line.startsWith("-") ? line.slice(1) : []));
  const first = history.find((line) => !line.startsWith("-")) ?? "HEAD";
  const parents = splitOutput(await git(folder, ["merge-base", "--independent", ...boundary]));
  const args = [...parents.flatMap((parent) => ["-p", parent]), `${parents[0]}^{tree}`];
  const commit = await git(
    folder,
    [...repository.identity, "commit-tree", "--no-gpg-sign", ...args],
    { input: await git(folder, ["log", "-1", "--format=%B", first]) },
  );
  await git(folder, ["update-ref", "HEAD", commit]);
}

/** A new file stays in it, since git may ignore its name. */
async function rebuildIndex(folder: string): Promise<void> {
  const list = async (): Promise<string[]> =>
    splitOutput(await git(folder, ["ls-files", "-z"]), "\0");
  const before = await list();
  await git(folder, ["read-tree", "HEAD"]);
  const tracked = new Set(await list());
  const added = before.filter((name) => !tracked.has(name) && existsSync(toFilePath(folder, name)));
  const input = added.map((name) => `${name}\0`).join("");
  await git(folder, ["update-index", "--add", "--replace", "-z", "--stdin"], { input });
}
