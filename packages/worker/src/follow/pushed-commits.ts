import { formatPaths } from "@tasks/git";
import type { Pull } from "@tasks/github";
import { WorkError } from "../errors.js";
import { isAgent } from "../executor.js";
import { mergesCommitKey, updatesBranchKey } from "../job/admit.js";
import type { Merge } from "../merge-queue/merge-queue.js";
import type { Isolation } from "../steps/context.js";
import type { FollowContext } from "./context.js";
import type { Repair } from "./repairs.js";

/** Takes in what others have pushed to the pull request, through the check. Returns a repair if that takes an agent. */
export async function mergePushedCommits(
  { remote, worker: { options }, signal }: FollowContext,
  { branch, base, queue }: Isolation,
  pull: Pull,
): Promise<Repair | undefined> {
  const { repository, name } = branch;
  const [[theirs], { tip }] = await Promise.all([remote.fetchBranches([name]), base.read()]);
  if (!theirs || (await repository.isAncestor(theirs, tip))) return undefined;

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
