import type { Task, TaskId } from "@tasks/core";
import { BranchBase, IntegrationBranch, isKeptBranchName } from "@tasks/git";
import { refreshPullRequest } from "../github/refresh.js";
import { readJob } from "../job/stored-job.js";
import { fetchLandings, findAbsentTasks } from "../landing/task-presence.js";

/** Where the work of completed tasks is. `latest` is the branch that the report names. */
export async function locateWork(
  latest: IntegrationBranch,
  completed: Task[],
): Promise<{ missing: TaskId[]; branch?: string; isMerged?: boolean; isAhead?: boolean }> {
  const { repository } = latest;
  await refreshPullRequest(new BranchBase(latest));
  await fetchLandings(repository, completed);
  const outside = await findAbsentTasks(repository, completed, ["HEAD"]);
  const missing = await findMissing(latest, outside);
  const ids = missing.map(({ id }) => id);
  // A deleted branch has nothing to merge, but the checkout may still lack its work.
  const tip = await latest.findTip();
  if (!tip) return { missing: ids };
  const isAhead = await latest.isAheadOfCheckout();
  const isMerged = outside.length === 0 && (!isAhead || (await latest.isIncludedIn(tip, "HEAD")));
  return { missing: ids, branch: isAhead ? latest.mergeName : latest.name, isMerged, isAhead };
}

/** The tasks whose work is not on their own integration branch or, if that is gone, on any branch of the user's. */
async function findMissing(latest: IntegrationBranch, tasks: Task[]): Promise<Task[]> {
  const { repository, remote } = latest;
  const byBranch = new Map<string, Task[]>();
  for (const task of tasks) {
    const { branch, remote: name } = readJob(task)?.place ?? {};
    const key = JSON.stringify([branch, name !== undefined]);
    byBranch
      .set(key, byBranch.get(key) ?? [])
      .get(key)
      ?.push(task);
  }
  const missing: Task[] = [];
  for (const [key, group] of byBranch) {
    const [name, isRemote] = JSON.parse(key) as [string, boolean];
    const branch = new IntegrationBranch(repository, name, isRemote ? remote : undefined);
    const tips = await branch.findTips([
      name,
      ...(branch.remote ? [await branch.remote.getDefaultBranch()] : []),
    ]);
    const others = tips[0]
      ? []
      : (await repository.listBranches("")).filter((each) => !isKeptBranchName(each.name));
    const targets = [...tips.flatMap((tip) => tip ?? []), ...others.map(({ commit }) => commit)];
    missing.push(...(await findAbsentTasks(repository, group, targets)));
  }
  return missing;
}
