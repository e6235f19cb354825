import { type Commit, readCommits } from "../commits.js";
import type { Repository } from "../repository.js";
import type { BranchBase } from "./branch-base.js";
import type { IntegrationBranch } from "./integration-branch.js";
import { appendTrailers, getLandingId, trailerKeys } from "./landing-id.js";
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

/** A commit of the branch that holds work, and the commit that its change starts from. */
type UnmergedCommit = Commit & { from: string };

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
  const builtOn = await base.findBuiltOn(tip);
  const [hasBase, wasRewritten] = await Promise.all([
    repository.isAncestor(baseCommit, tip),
    !keepsHistory &&
      builtOn !== undefined &&
      repository.isAncestor(builtOn, baseCommit).then((has) => !has),
  ]);
  if (hasBase && !wasRewritten) {
    // The base may have taken work by a fast-forward, which is recorded in case that is undone.
    const line = builtOn
      ? await readCommits(repository, [tip, `^${builtOn}`], ["--first-parent"])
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
  const { absent } = await listAbsent(base.branch, tip, done, await base.findBuiltOn(tip));
  return replay(base.branch, absent, done);
}

/** The branch's commits with work that is not provably in `target`, oldest first, and the count of all. */
async function listAbsent(
  { repository, name }: IntegrationBranch,
  tip: string,
  target: string,
  builtOn: string | undefined,
): Promise<{ absent: UnmergedCommit[]; total: number }> {
  const range = [tip, `^${builtOn ?? target}`];
  const [above, outsideBase, undone] = await Promise.all([
    readCommits(repository, range, ["--first-parent"]),
    repository.listCommits([...range, `^${target}`]).then((ids) => new Set(ids)),
    builtOn ? listUndone(repository, name, builtOn, target) : ([] as Commit[]),
  ]);
  const carried = new Map<string, UnmergedCommit>();
  for (const commit of [...undone, ...above]) {
    const [first, second] = commit.parents;
    const mergesBase =
      second !== undefined && !undone.includes(commit) && (await isBaseMerge(commit.id, second));
    const from = first && mergesBase ? await findOwnChange(commit, first, second) : first;
    if (from) carried.set(getLandingId(commit), { ...commit, from });
  }
  const landings = [...carried].map(([id, commit]) => ({ id, commit: commit.id }));
  const present = await findPresent(repository, landings, [target]);
  recordTaken(
    repository,
    name,
    landings.flatMap(({ id, commit }) => (present.has(id) ? commit : [])),
  );
  const absent = [...carried].flatMap(([id, commit]) => (present.has(id) ? [] : commit));
  return { absent, total: carried.size };

  /** Version 0.2.0 landed a task as a merge too, whose second parent is the task's own. */
  async function isBaseMerge(merge: string, second: string): Promise<boolean> {
    if (outsideBase.has(second)) return false;
    return outsideBase.has(merge) || !builtOn || repository.isAncestor(second, builtOn);
  }

  /** A merge of the base holds work only in what it adds to git's own merge. A conflict in it will come up again. */
  async function findOwnChange(
    { id }: Commit,
    first: string,
    second: string,
  ): Promise<string | undefined> {
    const [{ tree, conflicts }, actual] = await Promise.all([
      repository.merge(first, second),
      repository.getTree(id),
    ]);
    return conflicts.length > 0 || tree === actual
      ? undefined
      : repository.commit(tree, [first], "-");
  }
}

/** The branch's work that the base had at `builtOn` and may have lost, as when the user undid a merge or a squash. */
async function listUndone(
  repository: Repository,
  name: string,
  builtOn: string,
  target: string,
): Promise<Commit[]> {
  const dropped = await readCommits(repository, [builtOn, `^${target}`]);
  if (dropped.length === 0) return [];
  const order = readTaken(repository, name);
  const recorded = order.length > 0 ? await readCommits(repository, order, ["--no-walk"]) : [];
  const taken = order.flatMap((id) => recorded.find((commit) => commit.id === id) ?? []);
  const landings = taken.map((commit) => ({ id: getLandingId(commit), commit: commit.id }));
  const had = await findPresent(repository, landings, [builtOn]);
  return [
    ...taken.filter((commit) => had.has(getLandingId(commit))),
    ...dropped.filter(
      ({ parents, trailers }) =>
        parents.length === 1 && trailers.get(trailerKeys.branch)?.includes(name),
    ),
  ];
}

async function replay(
  branch: IntegrationBranch,
  commits: UnmergedCommit[],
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
      recordProofs(repository, new Map([[getLandingId(commit), start]]));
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
