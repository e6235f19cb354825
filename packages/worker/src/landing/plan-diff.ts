import type { Task } from "@tasks/core";
import { BranchBase, type Diff, type IntegrationBranch, readDiff } from "@tasks/git";
import { readJob } from "../job/stored-job.js";

/** The whole change of a plan whose branch is at `tip`. `tasks` are the plan's. */
export async function readPlanDiff(
  branch: IntegrationBranch,
  tasks: Task[],
  tip: string,
  maxBytes?: number,
): Promise<Diff> {
  return readDiff(branch.repository, (await findStart(branch, tasks, tip)) ?? tip, tip, maxBytes);
}

/** Where the branch leaves its base or, if it follows none or is merged, where the plan's first task landed. */
async function findStart(
  branch: IntegrationBranch,
  tasks: Task[],
  tip: string,
): Promise<string | undefined> {
  const { repository } = branch;
  const fork = await new BranchBase(branch).findFork(tip);
  if (fork && fork !== tip) return fork;
  const landed = tasks
    .filter(({ commit }) => commit)
    .sort((a, b) => Date.parse(a.completedAt ?? "") - Date.parse(b.completedAt ?? ""));
  for (const task of landed) {
    const job = readJob(task);
    const landing = job?.phase === "done" ? job.landing : undefined;
    const start = landing && (await repository.resolve(landing.from ?? `${landing.commit}^`));
    if (start && (await repository.isAncestor(start, tip))) return start;
  }
  return undefined;
}
