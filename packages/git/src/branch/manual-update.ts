import { readCommit } from "../commits.js";
import type { Repository } from "../repository.js";
import { diffTrees, editTree } from "../trees.js";
import type { BranchBase } from "./branch-base.js";
import type { Work } from "./kept-branches.js";
import type { Change, Merge } from "./land.js";
import { appendTrailers } from "./landing-id.js";
import { continueRebuild, getReplayMessage, type Update } from "./update.js";

// An update that conflicts, or that fails its check, is made in a workspace.

/** What the work in such a workspace is for. */
export interface ManualUpdate {
  /** The commit of the base that it brings in. */
  baseCommit: string;
  /**
   * In a rebuild: how far the replay has got, and the commit whose conflict with that is being
   * resolved. `plain` has the files that git alone gives, without the work of any step.
   */
  rebuild?: { onto: string; replays?: string; plain?: string };
}

/** Where such work starts. `earlier` is the work of a rebuild's steps so far, which `plan` has gone on from. */
export async function startManualUpdate(
  { branch: { repository } }: BranchBase,
  plan: Exclude<Update, { kind: "current" }>,
  tip: string,
  baseCommit: string,
  earlier?: Work,
): Promise<{ update: ManualUpdate; work: Work }> {
  if (plan.kind !== "rebuild" && plan.kind !== "rebuild_conflict")
    return { update: { baseCommit }, work: { base: tip, head: tip } };

  const { commit } = plan;
  const [onto, base, replays] =
    plan.kind === "rebuild_conflict" ? [plan.onto, plan.from, commit] : [commit, commit];
  let plain = replays && (await replayWithoutConflicts(repository, onto, base, replays));
  if (earlier) {
    const { tree } = await repository.replay(plain ?? onto, earlier.head, earlier.base);
    plain = await repository.commit(tree, [], "-");
  }
  // `plain` is a second parent only so that `git gc` keeps it.
  const head = plain
    ? await repository.commit(`${commit}^{tree}`, [base, plain], "Work that is being replayed")
    : base;
  return { update: { baseCommit, rebuild: { onto, replays, plain } }, work: { base, head } };
}

/** A file that conflicts stays as `onto` has it. With markers it could hold a secret that the base has dropped. */
async function replayWithoutConflicts(
  repository: Repository,
  onto: string,
  from: string,
  to: string,
): Promise<string> {
  const { tree, conflicts } = await repository.replay(onto, from, to);
  const edits = (await diffTrees(repository, onto, tree)).flatMap(({ path, before }) =>
    conflicts.includes(path) ? { path, entry: before } : [],
  );
  return repository.commit(await editTree(repository, tree, edits), [], "-");
}

/** Commits the work onto the rebuilt commits so far, and replays the rest. */
export async function continueManualRebuild(
  base: BranchBase,
  { onto, replays }: NonNullable<ManualUpdate["rebuild"]>,
  change: Change,
  tip: string,
): Promise<Update | { kind: "unresolved"; files: string[] }> {
  const { branch } = base;
  const { tree, conflicts } = await branch.repository.replay(onto, change.base, change.head);
  if (conflicts.length > 0) return { kind: "unresolved", files: conflicts };
  const original = replays ? await readCommit(branch.repository, replays) : undefined;
  const message = original
    ? getReplayMessage(branch, original)
    : appendTrailers(change.message, branch.name, [change.id]);
  return continueRebuild(base, tip, await branch.commit(tree, [onto], message, original?.author));
}

/** Writes the commit that the branch moves to from `tip`: a merge of the base, or the rebuilt branch. */
export async function mergeManualUpdate(
  base: BranchBase,
  { baseCommit, rebuild }: ManualUpdate,
  change: Change,
  tip: string,
): Promise<Merge> {
  const { branch } = base;
  const { repository } = branch;
  if (rebuild) {
    const next = await continueManualRebuild(base, rebuild, change, tip);
    if ("files" in next)
      return {
        kind: "conflicted",
        files: next.files,
        onto: "onto" in next ? next.onto : rebuild.onto,
      };
    return { kind: "merged", commit: "commit" in next ? next.commit : tip };
  }
  const own = await repository.merge(tip, change.head);
  if (own.conflicts.length > 0) return { kind: "conflicted", files: own.conflicts };
  // This changes nothing, unless the merge in the workspace was aborted.
  const both = await repository.commit(own.tree, [tip, change.head], "-");
  const { tree, conflicts } = await repository.merge(both, baseCommit);
  if (conflicts.length > 0) return { kind: "conflicted", files: conflicts, onto: baseCommit };
  const message = appendTrailers(change.message, branch.name, [change.id]);
  const commit = await branch.commit(tree, [tip, baseCommit], message);
  return { kind: "merged", commit, landing: { id: change.id, commit } };
}
