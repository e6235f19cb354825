import { formatPaths } from "@tasks/git";
import type { Pull } from "@tasks/github";
import { WorkError } from "../errors.js";
import { isAgent } from "../executor.js";
import { mergesCommitKey, updatesBranchKey } from "../job/admit.js";
import type { Merge } from "../merge-queue/merge-queue.js";
import { refuseForcedPush, replayOnForcedPush } from "../pull-request/forced-push.js";
import type { Isolation } from "../steps/context.js";
import type { FollowContext } from "./context.js";
import type { Repair } from "./repairs.js";

/** Takes in what others have pushed to the pull request, through the check. Returns a repair if that takes an agent. */
export async function mergePushedCommits(
  context: FollowContext,
  isolation: Isolation,
  pull: Pull,
): Promise<Repair | undefined> {
  const {
    remote,
    worker: { options },
    signal,
  } = context;
  const { branch, base, queue } = isolation;
  const { repository, name } = branch;
  const [[theirs], { tip }] = await Promise.all([remote.fetchBranches([name]), base.read()]);
  if (!theirs) return undefined;
  if (await base.findReplaced(tip, theirs)) return followForcedPush(context, isolation, theirs);
  if (await repository.isAncestor(theirs, tip))
    return base.recordPublished(theirs).then(() => undefined);

  const subject = `Merge ${remote.name}/${name} into ${name}`;
  async function merge(onto: string): Promise<Merge> {
    // This adds nothing to what is published already.
    if (await repository.isAncestor(onto, theirs as string))
      return { kind: "merged", commit: theirs as string, skipsCheck: true };
    const { tree, conflicts } = await repository.merge(onto, theirs as string);
    if (conflicts.length > 0) return { kind: "conflicted", files: conflicts };
    return { kind: "merged", commit: await branch.commit(tree, [onto, theirs as string], subject) };
  }
  const event = await queue.submit({ work: { check: options.check, merge }, signal });
  signal.throwIfAborted();
  if (event.kind === "landed") await base.recordPublished(theirs);
  if (event.kind !== "conflicted" && event.kind !== "failed") return undefined;

  const cause =
    event.kind === "conflicted"
      ? `conflict with the newer work in ${formatPaths(event.files)}`
      : "fail the check together with the newer work";
  const problem = `Someone has pushed commits to ${name} that ${cause}.`;
  if (!isAgent(options.executor))
    throw new WorkError("pull_request_failed", `${problem} ${subject}.`);
  const description = [
    problem,
    "This folder has both. Resolve any conflict so that what each side meant to do is kept, and make the check pass.",
    event.kind === "failed" && event.failure.output,
  ];
  return {
    importId: `${pull.html_url}/commits/${theirs}#merge`,
    ...{ subject, description: description.filter(Boolean).join("\n\n"), priority: 0 },
    metadata: { [updatesBranchKey]: name, [mergesCommitKey]: theirs },
  };
}

/** Their version of the branch takes the place of what was published. */
async function followForcedPush(
  { remote, worker: { options }, signal, notice }: FollowContext,
  { branch, base, queue }: Isolation,
  theirs: string,
): Promise<undefined> {
  const { tip, base: baseTip = theirs } = await base.read();
  const commit = await replayOnForcedPush(base, remote, { tip, theirs, base: baseTip });
  if (!commit) return;
  const backup = await branch.kept.keepOldTip(tip);
  // If more has landed meanwhile, the push is refused, and the next look starts again.
  const merge = async (onto: string): Promise<Merge> =>
    onto === tip
      ? { kind: "merged", commit, skipsCheck: commit === theirs }
      : { kind: "merged", commit: onto, skipsCheck: true };
  const event = await queue.submit({ work: { check: options.check, merge }, signal });
  signal.throwIfAborted();
  if (event.kind === "failed")
    await refuseForcedPush(base, remote, tip, theirs, "fails the check with it");
  if (await base.findReplaced((await base.read()).tip, theirs)) return;
  await base.recordPublished(theirs);
  notice(`${branch.name} now follows a forced push. Its old tip is kept as ${backup}.`);
}
