import path from "node:path";
import type { Repository } from "../repository.js";
import { confinements, git, splitOutput } from "../run-git.js";
import { isPrepared, type PreparedFiles } from "./prepared-files.js";
import { findConflictMarkers, findUnfinishedOperation, type WorkProblem } from "./problems.js";
import { type Snapshot, takeSnapshot } from "./snapshot.js";
import {
  findStrayCommits,
  readGitFile,
  readUsersCommits,
  type StrayCommit,
  wasAmended,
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
  /** The title of the first commit that was made in the workspace. */
  title?: string;
  /** The latest commit that a save wrote, so that saving the same files again writes no other. */
  lastCommit?: { tree: string; parents: string; commit: string };
}

/** Everything that an attempt did, as commits that exist only in the workspace so far. */
export interface CollectedWork extends Pick<Checkpoint, "base" | "head" | "title" | "lastCommit"> {
  snapshot: Snapshot;
  strays: StrayCommit[];
  problems: WorkProblem[];
}

/** What an attempt did to the history that it was given. */
interface History {
  /** The commit that HEAD is on. */
  tip: string;
  base: string;
  /** The parents of a commit that holds the attempt's files. */
  parents: string[];
  problems: WorkProblem[];
}

export async function collectWork(
  repository: Repository,
  folder: string,
  checkpoint: Checkpoint,
  message: string,
): Promise<CollectedWork> {
  const { merging, prepared } = checkpoint;
  const env = getSharedObjectsEnv(repository, folder);
  const snapshot = await takeSnapshot(folder, {
    base: merging ?? checkpoint.base,
    prepared,
    env,
    indexName: "tasks-index",
  });
  const { tree, status } = snapshot;
  const given = [checkpoint.head, checkpoint.base, ...(merging ? [merging] : [])];
  const history = await readHistory(
    folder,
    checkpoint,
    given,
    status.head ?? checkpoint.head,
    status.branch,
  );
  const { tip, base, parents } = history;

  const isUntouched = tip === checkpoint.head && snapshot.isClean;
  const [strays, markers, tipTree, title] = await Promise.all([
    findStrayCommits(folder, tip, new Set([...given, ...readUsersCommits(folder)])),
    isUntouched && tip === base ? [] : findConflictMarkers(folder, base, tree),
    tip === checkpoint.head ? repository.getTree(tip) : git(folder, ["rev-parse", `${tip}^{tree}`]),
    checkpoint.title ?? (tip === checkpoint.head ? undefined : readFirstTitle(folder, tip, given)),
  ]);
  if (!parents.includes(tip)) strays.push({ commit: tip });
  const problems = [
    ...findUnfinishedOperation(folder, merging),
    ...snapshot.problems,
    ...markers,
    ...history.problems,
  ];

  let { lastCommit } = checkpoint;
  if (tree === tipTree && parents.join() === tip) {
    return { base, head: tip, title, lastCommit, snapshot, strays, problems };
  }
  if (lastCommit?.tree !== tree || lastCommit.parents !== parents.join()) {
    const args = [
      "commit-tree",
      "--no-gpg-sign",
      ...parents.flatMap((parent) => ["-p", parent]),
      tree,
    ];
    const commit = await git(folder, [...repository.identity, ...args], {
      env,
      input: `${message}\n`,
    });
    lastCommit = { tree, parents: parents.join(), commit };
  }
  return { base, head: lastCommit.commit, title, lastCommit, snapshot, strays, problems };
}

async function readFirstTitle(
  folder: string,
  tip: string,
  given: string[],
): Promise<string | undefined> {
  const excluded = [...given, ...readUsersCommits(folder)].map((commit) => `^${commit}`);
  const flags = ["--reverse", "--no-merges", "--format=%s", "--ignore-missing", "--stdin"];
  return splitOutput(
    await git(folder, ["log", ...flags], { input: [tip, ...excluded].join("\n") }),
  )[0];
}

/** Makes git write new objects straight into the user's repository, which a sandbox forbids. */
export function getSharedObjectsEnv(repository: Repository, folder: string): NodeJS.ProcessEnv {
  if (confinements.has(folder)) return {};
  return {
    GIT_OBJECT_DIRECTORY: path.join(repository.gitDir, "objects"),
    // Quoted, because a colon would otherwise separate two paths.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(path.join(folder, ".git", "objects")),
  };
}

/** `given` are the commits that the attempt started with, and `branch` is the one that HEAD is on. */
async function readHistory(
  folder: string,
  checkpoint: Checkpoint,
  given: string[],
  tip: string,
  branch: string | undefined,
): Promise<History> {
  const { merging, head } = checkpoint;
  const isMerging = merging !== undefined && readGitFile(folder, "MERGE_HEAD").trim() === merging;
  if (tip === head) {
    return isMerging
      ? { tip, base: merging, parents: [tip, merging], problems: [] }
      : { tip, base: checkpoint.base, parents: [tip], problems: [] };
  }
  // The agent may have concluded the workspace's merge itself, or aborted it.
  const hasMerged =
    merging !== undefined &&
    (isMerging || !(await git(folder, ["rev-list", "-1", merging, `^${tip}`])));
  const start = hasMerged ? merging : checkpoint.base;
  const isOwnBranch = branch === checkpoint.branch;
  const [forkPoint, isForeign, mustSquash] = await Promise.all([
    isMerging ? start : git(folder, ["merge-base", start, tip], { answers: [1] }),
    !isOwnBranch && hasUsersCommits(folder, tip, given),
    hasPreparedFiles(folder, tip, given, checkpoint.prepared),
  ]);

  // Commits that hold prepared files, which may be secrets, are replaced by one that does not.
  const parents = [
    mustSquash ? head : tip,
    ...(isMerging || (mustSquash && hasMerged) ? [start] : []),
  ];
  // A new branch from an older commit merges soundly. A rewrite of the start would be undone by the merge.
  const isRewritten = forkPoint !== start && (isOwnBranch || wasAmended(folder, start));
  if (forkPoint && !isForeign && !isRewritten)
    return { tip, base: forkPoint, parents, problems: [] };
  const message = isRewritten
    ? `The commit ${start.slice(0, 8)}, which the task started from, was amended or reset away. Make the change in new commits on top of it`
    : `HEAD is on ${branch ? `the branch ${branch}` : "another line of history"}, which has unrelated commits. Go back to the branch ${checkpoint.branch}, and make the change there`;
  return { tip, base: start, parents, problems: [{ kind: "foreign_commits", message }] };
}

/** Stray commits are a problem only if `head` lacks their changes, as it does not after a squash. */
export async function findUnmergedStrays(
  repository: Repository,
  { head, strays, snapshot }: CollectedWork,
): Promise<WorkProblem[]> {
  const problems: WorkProblem[] = [];
  const isIncluded = async (commit: string | undefined): Promise<boolean> =>
    !commit || (await repository.merge(head, commit)).tree === snapshot.tree;
  for (const { commit, place } of strays) {
    // A stash keeps untracked files in its third parent.
    if (
      !place ||
      ((await isIncluded(commit)) && (await isIncluded(await repository.resolve(`${commit}^3`))))
    )
      continue;
    const message = `Work was left in ${place} (${commit.slice(0, 8)}), and is not in the files. Bring it in, or delete it`;
    problems.push({ kind: "stray_commit", message });
  }
  return problems;
}

async function hasUsersCommits(folder: string, tip: string, given: string[]): Promise<boolean> {
  const count = (excluded: string[]): Promise<string> =>
    git(folder, ["rev-list", "--count", "--ignore-missing", "--stdin"], {
      input: [tip, ...excluded.map((commit) => `^${commit}`)].join("\n"),
    });
  return (await count(given)) !== (await count([...given, ...readUsersCommits(folder)]));
}

async function hasPreparedFiles(
  folder: string,
  tip: string,
  given: string[],
  prepared: PreparedFiles,
): Promise<boolean> {
  if (prepared.paths.length === 0) return false;
  const input = await git(folder, ["rev-list", tip, "--not", ...given]);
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
