import { type BranchBase, formatPaths, type Remote, replayNewerWork } from "@tasks/git";
import { WorkError } from "../errors.js";

/**
 * If someone has forced a push over a pull request's branch, gives their commit with the work on it
 * that has landed since. A merge of the two would bring back whatever they removed.
 */
export async function replayOnForcedPush(
  record: BranchBase,
  remote: Remote,
  { tip, theirs, base }: Record<"tip" | "theirs" | "base", string>,
): Promise<string | undefined> {
  const since = await record.findReplaced(tip, theirs);
  if (!since) return undefined;
  // Another process may have pushed since `theirs` was fetched, which would look like a push backwards.
  const [current] = await remote.fetchBranches([record.branch.name]);
  if (current !== theirs) {
    const message = `${record.branch.name} has just changed on ${remote.name}, so nothing was pushed. Try again.`;
    throw new WorkError("pull_request_failed", message);
  }
  const update = await replayNewerWork(record.branch, { since, tip, base }, theirs);
  if ("files" in update)
    return refuseForcedPush(
      record,
      remote,
      tip,
      theirs,
      `conflicts with it in ${formatPaths(update.files)}`,
    );
  return update.kind === "current" ? theirs : update.commit;
}

/** `cause` says what the newer work does. */
export async function refuseForcedPush(
  record: BranchBase,
  remote: Remote,
  tip: string,
  theirs: string,
  cause: string,
): Promise<never> {
  const { name } = record.branch;
  const since = await record.findReplaced(tip, theirs);
  throw new WorkError(
    "pull_request_failed",
    `Someone has rewritten ${name} on ${remote.name}, and the newer work ${cause}, so nothing was pushed. ` +
      `To go on, run git rebase --onto ${theirs.slice(0, 12)} ${since?.slice(0, 12)} ${name}, and then switch to another branch.`,
  );
}
