import { type BranchBase, Remote } from "@tasks/git";
import { listPulls, type Pull } from "@tasks/github";
import { type Connection, connect } from "./connect.js";

/** Asks GitHub what became of the pull request that this clone opened. With no answer, it is taken to be open still. */
export async function refreshPullRequest(base: BranchBase, given?: Connection): Promise<void> {
  const pushed = await base.getPullRequest();
  if (!pushed) return;
  try {
    const opened = await Remote.open(base.branch.repository, pushed.remote);
    const { remote, github, getHead } = given ?? (await connect(await opened.useChosenUpstream()));
    await recordPulls(base, remote, await listPulls(github, getHead(base.branch.name)));
  } catch {
    // Offline, or logged out. Work in the base is still found by its landing ids and its contents.
  }
}

/** Records whether the branch has an open pull request, and what the latest one proves if it was merged. */
export async function recordPulls(base: BranchBase, remote: Remote, pulls: Pull[]): Promise<void> {
  const open = pulls.find(({ state }) => state === "open");
  const merged = pulls.find(({ merged_at }) => merged_at);
  if (merged?.merge_commit_sha) {
    const { head, merge_commit_sha: mergeCommit } = merged;
    await remote.upstream.fetchBranches([merged.base.ref]);
    if (!(await base.branch.repository.resolve(head.sha)))
      await remote.upstream.tryFetchCommits([head.sha]);
    await base.recordMergedPullRequest(head.sha, mergeCommit);
  }
  await base.setPullRequest(open && { remote: remote.name, head: open.head.sha });
}
