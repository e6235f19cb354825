import { isPrepared, type PreparedFiles } from "./prepared-files.js";
import { findConflictMarkers, findUnfinishedOperation, type WorkProblem } from "./problems.js";
import type { Repository } from "./repository.js";
import { git, splitOutput } from "./run-git.js";
import { type Snapshot, takeSnapshot } from "./snapshot.js";
import {
  findStrayCommits,
  readGitFile,
  readUsersCommits,
  type StrayCommit,
} from "./stray-commits.js";

/** Where a workspace stood when it was last set up or saved. */
export interface Checkpoint {
  branch: string;
  /** The newest commit of the target branch that the work includes. */
  base: string;
  head: string;
  /** A commit that is being merged in, with conflicts for the agent to resolve. */
  merging?: string;
  prepared: PreparedFiles;
  /** The latest commit that a save wrote, so that saving the same files again writes no other. */
  lastCommit?: { tree: string; parents: string; commit: string };
}

/** Everything that an attempt did, as commits that exist only in the workspace so far. */
export interface CollectedWork extends Pick<Checkpoint, "base" | "head" | "lastCommit"> {
  snapshot: Snapshot;
  strays: StrayCommit[];
  problems: WorkProblem[];
}

export async function collectWork(
  repository: Repository,
  folder: string,
  checkpoint: Checkpoint,
  message: string,
): Promise<CollectedWork> {
  const { merging, prepared } = checkpoint;
  const snapshot = await takeSnapshot(folder, merging ?? checkpoint.base, prepared);
  const { tree, status } = snapshot;
  const tip = status.head ?? checkpoint.head;
  const isMerging = merging !== undefined && readGitFile(folder, "MERGE_HEAD").trim() === merging;
  const hasMerged =
    isMerging || (merging && !(await git(folder, ["rev-list", "-1", merging, `^${tip}`])));
  const merged = merging && hasMerged ? merging : checkpoint.base;
  // The attempt may have moved HEAD back, to before the commit that it started from.
  const common =
    tip === checkpoint.head || isMerging
      ? merged
      : await git(folder, ["merge-base", merged, tip], { answers: [1] });
  const base = common || merged;

  const started = [...new Set([checkpoint.head, merged])];
  const usersCommits = readUsersCommits(folder);
  const [strays, markers, foreign, mustSquash, tipTree] = await Promise.all([
    findStrayCommits(folder, tip, new Set([...started, ...usersCommits])),
    findConflictMarkers(folder, base, tree),
    status.branch !== checkpoint.branch && hasUsersCommits(folder, tip, started, usersCommits),
    tip !== checkpoint.head && hasPreparedFiles(folder, tip, started, prepared),
    git(folder, ["rev-parse", `${tip}^{tree}`]),
  ]);
  const problems = [...findUnfinishedOperation(folder, merging), ...snapshot.problems, ...markers];
  if (foreign || !common) {
    const place = status.branch ? `the branch ${status.branch}` : "another line of history";
    const advice = `Go back to the branch ${checkpoint.branch}, and make the change there`;
    problems.push({
      kind: "foreign_commits",
      message: `HEAD is on ${place}, which has unrelated commits. ${advice}`,
    });
  }
  // Commits that hold prepared files, which may be secrets, are replaced by one that does not.
  if (mustSquash) strays.push({ commit: tip });
  const parents = [mustSquash ? checkpoint.head : tip];
  if (isMerging || (mustSquash && merged !== checkpoint.base)) parents.push(merged);

  let { lastCommit } = checkpoint;
  if (tree === tipTree && parents.join() === tip) {
    return { base, head: tip, lastCommit, snapshot, strays, problems };
  }
  if (lastCommit?.tree !== tree || lastCommit.parents !== parents.join()) {
    const args = [
      "commit-tree",
      "--no-gpg-sign",
      ...parents.flatMap((parent) => ["-p", parent]),
      tree,
    ];
    const commit = await git(folder, [...repository.identity, ...args], { input: `${message}\n` });
    lastCommit = { tree, parents: parents.join(), commit };
  }
  return { base, head: lastCommit.commit, lastCommit, snapshot, strays, problems };
}

/** Stray commits are a problem only if `head` lacks their changes, as it does not after a squash. */
export async function findUnmergedStrays(
  repository: Repository,
  { head, strays, snapshot }: CollectedWork,
): Promise<WorkProblem[]> {
  const problems: WorkProblem[] = [];
  for (const { commit, place } of strays) {
    if (!place || (await repository.merge(head, commit)).tree === snapshot.tree) continue;
    const message = `Work was left in ${place} (${commit.slice(0, 8)}), and is not in the files. Bring it in, or delete it`;
    problems.push({ kind: "stray_commit", message });
  }
  return problems;
}

async function hasUsersCommits(
  folder: string,
  tip: string,
  started: string[],
  usersCommits: string[],
): Promise<boolean> {
  const count = (excluded: string[]): Promise<string> =>
    git(folder, ["rev-list", "--count", "--ignore-missing", "--stdin"], {
      input: [tip, ...excluded.map((commit) => `^${commit}`)].join("\n"),
    });
  return (await count(started)) !== (await count([...started, ...usersCommits]));
}

async function hasPreparedFiles(
  folder: string,
  tip: string,
  started: string[],
  prepared: PreparedFiles,
): Promise<boolean> {
  if (Object.keys(prepared.fileCounts).length === 0) return false;
  const input = await git(folder, ["rev-list", tip, "--not", ...started]);
  const flags = [
    "--stdin",
    "-r",
    "-c",
    "--root",
    "--no-commit-id",
    "--name-only",
    "--diff-filter=A",
    "-z",
  ];
  const added = await git(folder, ["diff-tree", ...flags], { input: `${input}\n` });
  return splitOutput(added, "\0").some((file) => isPrepared(prepared, file));
}
