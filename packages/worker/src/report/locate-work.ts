import type { Task, TaskId } from "@tasks/core";
import { BranchBase, IntegrationBranch, isKeptBranchName } from "@tasks/git";
import { refreshPullRequest } from "../github/refresh.js";
import { readJob } from "../job/stored-job.js";
import { fetchLandings, findAbsentTasks } from "../landing/task-presence.js";

interface WorkLocation {
  missing: TaskId[];
  branch?: string;
  isMerged?: boolean;
  isAhead?: boolean;
  otherBranches?: string[];
}

/**
 * Where the work of completed tasks is. `latest` is the branch that the report names. The `archived`
 * ones are never named as missing, but the checkout has everything only if it has their work too.
 */
export async function locateWork(
  latest: IntegrationBranch,
  completed: Task[],
  archived: Task[],
): Promise<WorkLocation> {
  const { repository } = latest;
  await refreshPullRequest(new BranchBase(latest));
  await fetchLandings(repository, completed);
  const outside = await findAbsentTasks(repository, completed, ["HEAD"]);
  const tip = await latest.findTip();
  const missing: TaskId[] = [];
  const otherBranches: string[] = [];
  for (const { branch, tasks } of groupByBranch(latest, outside)) {
    const lost = await findMissing(branch, tasks);
    missing.push(...lost.map(({ id }) => id));
    if (branch.mergeName === latest.mergeName) continue;
    const absent = await findAbsentTasks(repository, tasks, tip ? [tip] : []);
    if (absent.some((task) => !lost.includes(task)) && (await branch.isAheadOfCheckout()))
      otherBranches.push(branch.mergeName);
  }
  const found = { missing, ...(otherBranches.length > 0 && { otherBranches }) };
  // A deleted branch has nothing to merge, but the checkout may still lack its work.
  if (!tip) return found;
  const hasCommits = await latest.isAheadOfCheckout();
  const isAhead = hasCommits && !(await latest.isIncludedIn(tip, "HEAD"));
  const own = archived.filter((task) => readJob(task)?.place.branch === latest.name);
  const isMerged =
    !isAhead &&
    outside.length === 0 &&
    (own.length === 0 ||
      (await findAbsentTasks(repository, [...own, ...completed], ["HEAD"])).length === 0);
  return { ...found, branch: hasCommits ? latest.mergeName : latest.name, isMerged, isAhead };
}

function groupByBranch(
  { repository, remote }: IntegrationBranch,
  tasks: Task[],
): Iterable<{ branch: IntegrationBranch; tasks: Task[] }> {
  const groups = new Map<string, { branch: IntegrationBranch; tasks: Task[] }>();
  for (const task of tasks) {
    const { branch: name = "", remote: remoteName } = readJob(task)?.place ?? {};
    const branch = new IntegrationBranch(
      repository,
      name,
      remoteName === undefined ? undefined : remote,
    );
    const group = groups.get(branch.mergeName) ?? { branch, tasks: [] };
    group.tasks.push(task);
    groups.set(branch.mergeName, group);
  }
  return groups.values();
}

/** The tasks whose work is not on their integration branch or, if that is gone, on any branch of the user's. */
async function findMissing(branch: IntegrationBranch, tasks: Task[]): Promise<Task[]> {
  const { repository, name, remote } = branch;
  const tips = await branch.findTips([name, ...(remote ? [await remote.getDefaultBranch()] : [])]);
  const others = tips[0]
    ? []
    : (await repository.listBranches("")).filter((each) => !isKeptBranchName(each.name));
  const targets = [...tips.flatMap((tip) => tip ?? []), ...others.map(({ commit }) => commit)];
  return findAbsentTasks(repository, tasks, targets);
}
