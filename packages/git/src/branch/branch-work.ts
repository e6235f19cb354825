import { type Commit, readCommits } from "../commits.js";
import type { Repository } from "../repository.js";
import { diffTrees, editTree } from "../trees.js";
import { trailerKeys } from "./landing-id.js";

/** A commit of the branch that holds work, and the commit that its change starts from. */
export type WorkCommit = Commit & { from: string };

/** The commits of `tip` that hold work, since it was built on `starts`, oldest first. `base` is its base now. */
export async function listWork(
  repository: Repository,
  tip: string,
  starts: string[],
  base: string,
): Promise<WorkCommit[]> {
  const since = starts.map((start) => `^${start}`);
  const outsideBase = new Set(await repository.listCommits([tip, ...since, `^${base}`]));
  return listLine(tip, since);

  async function listLine(end: string, excluded: string[]): Promise<WorkCommit[]> {
    const work: WorkCommit[] = [];
    for (const commit of await readCommits(repository, [end, ...excluded], ["--first-parent"])) {
      const [first, second] = commit.parents;
      if (first && second) work.push(...(await listMerged(commit, first, second, excluded)));
      else if (first) work.push({ ...commit, from: first });
    }
    return work;
  }

  async function listMerged(
    merge: Commit,
    first: string,
    second: string,
    excluded: string[],
  ): Promise<WorkCommit[]> {
    const isBaseMerge =
      !outsideBase.has(second) &&
      (outsideBase.has(merge.id) ||
        (await repository.listCommits([second, ...since], ["-1"])).length === 0);
    // After a `git pull` on the branch, tasks are on the second side.
    const side = isBaseMerge ? [] : await listLine(second, [...excluded, `^${first}`]);
    // Any other merge counts as one change. Version 0.2.0 landed a task in that way.
    if (!isBaseMerge && !side.some(({ trailers }) => trailers.has(trailerKeys.landing)))
      return [{ ...merge, from: first }];
    const from = await findOwnChange(merge.id, first, second);
    return from ? [...side, { ...merge, from }] : side;
  }

  /** What a merge adds to git's own. Files that conflicted are left out, since a replay meets them again. */
  async function findOwnChange(
    merge: string,
    first: string,
    second: string,
  ): Promise<string | undefined> {
    const { tree, conflicts } = await repository.merge(first, second);
    const changes = await diffTrees(repository, tree, merge);
    const resolved = changes.flatMap(({ path, after }) =>
      conflicts.includes(path) ? { path, entry: after } : [],
    );
    if (resolved.length === changes.length) return undefined;
    return repository.commit(await editTree(repository, tree, resolved), [first], "-");
  }
}
