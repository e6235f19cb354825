import { type Commit, readCommits } from "../commits.js";
import type { Repository } from "../repository.js";
import type { BranchBase } from "./branch-base.js";
import { listWork, type WorkCommit } from "./branch-work.js";
import type { IntegrationBranch } from "./integration-branch.js";
import { appendTrailers, getLandingId, listLandingIds, trailerKeys } from "./landing-id.js";
import { findPresent } from "./presence.js";
import { readTaken, recordProofs, recordTaken } from "./proofs.js";

/** What would bring the branch up to date with its base. No ref names `commit` yet. */
export type Update =
  | { kind: "current" }
  /** `rebuild`: the work that the base lacks, replayed onto it. `commit` is the base if there is none. */
  | { kind: "merge" | "rebuild"; commit: string }
  | { kind: "merge_conflict"; files: string[] }
  /** The replay got as far as `onto`, where the change from `from` to `commit` conflicts. */
  | { kind: "rebuild_conflict"; files: string[]; onto: string; from: string; commit: string };

/**
 * Rebuilds the branch if the base has some of its work or was rewritten, and otherwise merges the
 * base. With `keepsHistory` it is never rebuilt.
 */
export async function planUpdate(
  base: BranchBase,
  tip: string,
  baseCommit: string,
  { keepsHistory = false } = {},
): Promise<Update> {
  const { branch } = base;
  const { repository } = branch;
  const builtOn = await base.listBuiltOn(tip);
  const [hasBase, wasRewritten] = await Promise.all([
    repository.isAncestor(baseCommit, tip),
    !keepsHistory &&
      repository
        .listCommits([...builtOn, `^${baseCommit}`], ["-1"])
        .then(({ length }) => length > 0),
  ]);
  if (hasBase && !wasRewritten) {
    // The base may have taken work by a fast-forward, which is recorded in case that is undone.
    const line =
      builtOn.length > 0
        ? await readCommits(repository, [tip, ...builtOn.map((id) => `^${id}`)], ["--first-parent"])
        : [];
    if (line.some(({ id }) => id === baseCommit))
      await listAbsent(branch, baseCommit, baseCommit, builtOn);
    return { kind: "current" };
  }
  if (!keepsHistory) {
    const { absent, total } = await listAbsent(branch, tip, baseCommit, builtOn);
    if (wasRewritten || absent.length < total || total === 0)
      return replay(branch, absent, baseCommit);
  }
  const { tree, conflicts } = await repository.merge(tip, baseCommit);
  if (conflicts.length > 0) return { kind: "merge_conflict", files: conflicts };
  const message = `Merge ${base.name} into ${branch.name}`;
  return { kind: "merge", commit: await branch.commit(tree, [tip, baseCommit], message) };
}

/** Goes on with a rebuild that has got as far as the commit `done`. */
export async function continueRebuild(
  base: BranchBase,
  tip: string,
  done: string,
): Promise<Update> {
  const { absent } = await listAbsent(base.branch, tip, done, await base.listBuiltOn(tip));
  return replay(base.branch, absent, done);
}

/** Replays onto `onto` what the branch has gained between `since` and `tip`. */
export async function replayNewerWork(
  branch: IntegrationBranch,
  { since, tip, base }: Record<"since" | "tip" | "base", string>,
  onto: string,
): Promise<Update> {
  return replay(branch, await listWork(branch.repository, tip, [since], base), onto);
}

/** The branch's commits with work that is not provably in `target`, oldest first, and the count of all. */
async function listAbsent(
  { repository, name }: IntegrationBranch,
  tip: string,
  target: string,
  builtOn: string[],
): Promise<{ absent: WorkCommit[]; total: number }> {
  const starts = builtOn.length > 0 ? builtOn : [target];
  const [above, undone, baseLine] = await Promise.all([
    listWork(repository, tip, starts, target),
    listUndone(repository, name, builtOn, target),
    repository.listCommits([target, ...starts.map((id) => `^${id}`)], ["--first-parent"]),
  ]);
  const carried = new Map([...undone, ...above].map((commit) => [getLandingId(commit), commit]));
  const landings = [...carried].map(([id, commit]) => ({ id, commit: commit.id }));
  const present = await findPresent(repository, landings, [target]);
  // A rebase of the branch puts the base's own commits on it. They must not return once the user drops them.
  const onBase = new Set(baseLine);
  const taken = [...carried].flatMap(([id, commit]) =>
    present.has(id) && (isLandedOn(commit, name) || !onBase.has(commit.id)) ? commit.id : [],
  );
  recordTaken(repository, name, taken);
  const absent = [...carried].flatMap(([id, commit]) => (present.has(id) ? [] : commit));
  return { absent, total: carried.size };
}

function isLandedOn({ trailers }: Commit, branch: string): boolean {
  return trailers.get(trailerKeys.branch)?.includes(branch) === true;
}

/** The branch's work that the base had at `builtOn` and may have lost, as when the user undid a merge or a squash. */
async function listUndone(
  repository: Repository,
  name: string,
  builtOn: string[],
  target: string,
): Promise<WorkCommit[]> {
  const dropped = await readCommits(repository, [...builtOn, `^${target}`]);
  if (dropped.length === 0) return [];
  const order = readTaken(repository, name);
  const recorded = order.length > 0 ? await readCommits(repository, order, ["--no-walk"]) : [];
  const taken = order.flatMap((id) => recorded.find((commit) => commit.id === id) ?? []);
  const landings = taken.map((commit) => ({ id: getLandingId(commit), commit: commit.id }));
  const had = await findPresent(repository, landings, builtOn);
  const undone = [
    ...taken.filter((commit) => had.has(getLandingId(commit))),
    ...dropped.filter((commit) => commit.parents.length === 1 && isLandedOn(commit, name)),
  ];
  return undone.map((commit) => ({ ...commit, from: commit.parents[0] as string }));
}

async function replay(
  branch: IntegrationBranch,
  commits: WorkCommit[],
  start: string,
): Promise<Update> {
  const { repository } = branch;
  const startTree = await repository.getTree(start);
  let onto = start;
  for (const commit of commits) {
    const { id, from, author } = commit;
    const { tree, conflicts } = await repository.replay(onto, from, id);
    if (conflicts.length > 0)
      return { kind: "rebuild_conflict", files: conflicts, onto, from, commit: id };
    if (onto === start && tree === startTree)
      recordProofs(repository, new Map(listLandingIds(commit).map((each) => [each, start])));
    else onto = await branch.commit(tree, [onto], getReplayMessage(branch, commit), author);
  }
  return { kind: "rebuild", commit: onto };
}

/** A commit with no landing id gets its hash as one, so that the copy proves the original. */
export function getReplayMessage(
  { name }: IntegrationBranch,
  { id, message, trailers }: Commit,
): string {
  return trailers.has(trailerKeys.landing) ? message : appendTrailers(`${message}\n`, name, [id]);
}
