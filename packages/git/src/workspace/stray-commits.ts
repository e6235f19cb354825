import { existsSync, lstatSync, readFileSync } from "node:fs";
import path from "node:path";
import { git, splitOutput } from "../run-git.js";
import { dropDeadRefs } from "./git-folder.js";

/** A commit that was made in a workspace and that HEAD does not lead to. */
export interface StrayCommit {
  commit: string;
  /** Where it was left, unless it was dropped on purpose, as by `git reset`. */
  place?: string;
}

/**
 * Finds the tips of what an attempt committed apart from `head`: in stashes, on other refs, and on a
 * detached HEAD. Commits that were amended or rebased away are left out.
 */
export async function findStrayCommits(
  folder: string,
  head: string,
  known: ReadonlySet<string>,
): Promise<StrayCommit[]> {
  // Every commit, checkout and stash writes a reflog.
  if (!existsSync(path.join(folder, ".git", "logs"))) return [];
  const candidates = new Map<string, string | undefined>();
  const excluded = new Set([head]);
  let beforeRebase: string | undefined;
  for (const { from, message } of readReflog(folder, "HEAD")) {
    const rebaseStep = message.match(/^(?:rebase|pull)\b[^:]*\((\w+)\):/)?.[1];
    // A rebase replaces its commits only if it finishes.
    if (rebaseStep === "start") {
      beforeRebase = from;
      candidates.set(from, undefined);
    } else if (rebaseStep === "finish" && beforeRebase) excluded.add(beforeRebase);
    else if (message.startsWith("commit (amend)")) excluded.add(from);
    else if (message.startsWith("checkout:")) candidates.set(from, "a commit that HEAD has left");
    else if (!rebaseStep) candidates.set(from, undefined);
  }
  await dropDeadRefs(folder);
  const format =
    "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end) %(objectname) %(refname)";
  for (const line of splitOutput(await git(folder, ["for-each-ref", format]))) {
    const [commit = "", object = "", ref = ""] = line.split(" ");
    if (known.has(object) || ref.startsWith("refs/remotes/")) excluded.add(commit);
    else if (ref.startsWith("refs/heads/")) candidates.set(commit, `the branch ${ref.slice(11)}`);
    else if (ref.startsWith("refs/tags/") && !candidates.has(commit))
      candidates.set(commit, undefined);
  }
  for (const { to } of readReflog(folder, "refs/stash")) candidates.set(to, "a stash");

  const suspects = [...candidates.keys()].filter(
    (commit) => /[^0]/.test(commit) && !excluded.has(commit) && !known.has(commit),
  );
  if (suspects.length === 0) return [];
  const input = [...suspects, ...[...excluded, ...known].map((commit) => `^${commit}`)].join("\n");
  const graph = await git(folder, ["rev-list", "--ignore-missing", "--parents", "--stdin"], {
    input,
  });
  const commits = splitOutput(graph).map((line) => line.split(" "));
  const parents = new Set(commits.flatMap((ids) => ids.slice(1)));
  return commits
    .map(([commit = ""]) => ({ commit, place: candidates.get(commit) }))
    .filter(({ commit, place }) => place !== undefined || !parents.has(commit));
}

export function wasAmended(folder: string, commit: string): boolean {
  return readReflog(folder, "HEAD").some(
    ({ from, message }) => from === commit && message.startsWith("commit (amend)"),
  );
}

/** The commits that the user's refs named when the workspace was set up. */
export function readUsersCommits(folder: string): string[] {
  return readGitFile(folder, "tasks-refs").match(/^[0-9a-f]+/gm) ?? [];
}

function readReflog(folder: string, ref: string): { from: string; to: string; message: string }[] {
  return splitOutput(readGitFile(folder, `logs/${ref}`)).map((line) => {
    const [from = "", to = ""] = line.split(" ", 2);
    return { from, to, message: line.split("\t")[1] ?? "" };
  });
}

export function readGitFile(folder: string, name: string): string {
  const file = path.join(folder, ".git", name);
  return existsSync(file) && lstatSync(file).isFile() ? readFileSync(file, "utf8") : "";
}
