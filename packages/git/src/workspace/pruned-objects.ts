import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { toFilePath } from "../paths.js";
import type { Repository } from "../repository.js";
import { git, splitOutput } from "../run-git.js";
import { dropDeadRefs } from "./git-folder.js";
import { readGitFile, readUsersCommits } from "./stray-commits.js";

/**
 * Git writes no object that it can borrow, so the user's `git gc` may prune a part of a commit that
 * was made in the workspace. This drops what is damaged, and leaves the files for the next save.
 * `given` are the commits that the attempt started with. False if nothing was damaged.
 */
export async function dropDamagedHistory(
  repository: Repository,
  folder: string,
  given: string[],
): Promise<boolean> {
  await dropDeadRefs(folder);
  const excluded = await repository.filterExisting([...given, ...readUsersCommits(folder)]);
  const walk = (args: string[]): Promise<string> =>
    git(folder, ["rev-list", ...args, "--stdin"], {
      input: [...excluded].map((commit) => `^${commit}\n`).join(""),
    });
  const isDamaged = async (...args: string[]): Promise<boolean> =>
    /^\?/m.test(await walk(["--objects", "--missing=print", ...args]));
  if (!(await isDamaged("--all", "--reflog", "--indexed-objects"))) return false;

  if (await isDamaged("HEAD")) {
    // It keeps HEAD's place in the history, by which a save tells a merge or another's branch.
    const walked = splitOutput(await walk(["--boundary", "--reverse", "HEAD"]));
    const boundary = walked.flatMap((line) => (line.startsWith("-") ? line.slice(1) : []));
    const first = walked.find((line) => !line.startsWith("-")) ?? "HEAD";
    const parents = splitOutput(await git(folder, ["merge-base", "--independent", ...boundary]));
    const args = [...parents.flatMap((parent) => ["-p", parent]), `${parents[0]}^{tree}`];
    const commit = await git(
      folder,
      [...repository.identity, "commit-tree", "--no-gpg-sign", ...args],
      { input: await git(folder, ["log", "-1", "--format=%B", first]) },
    );
    await git(folder, ["update-ref", "HEAD", commit]);
  }
  for (const line of splitOutput(await git(folder, ["for-each-ref", refFormat]))) {
    const [commit = "", ref = ""] = line.split(" ");
    if (!excluded.has(commit) && (await isDamaged(commit)))
      await git(folder, ["update-ref", "-d", ref]);
  }
  for (const log of ["logs/HEAD", "logs/refs/stash"]) {
    const intact: string[] = [];
    for (const line of splitOutput(readGitFile(folder, log))) {
      const commits = line.split(" ", 2).filter((commit) => !/^0+$/.test(commit));
      if (!(await isDamaged(...commits))) intact.push(`${line}\n`);
    }
    const file = path.join(folder, ".git", log);
    if (existsSync(file)) writeFileSync(file, intact.join(""));
  }
  await rebuildIndex(folder);
  return true;
}

const refFormat = "--format=%(objectname) %(refname)";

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
