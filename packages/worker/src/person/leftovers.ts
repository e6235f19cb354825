import path from "node:path";
import type { TaskList } from "@tasks/core";
import { type Branch, Repository } from "@tasks/git";
import { WorkError } from "../errors.js";
import { getDefaultBranchName } from "../git/integration-branch.js";
import { WorkspacePool } from "../git/workspace-pool.js";
import { readJob } from "../job/job.js";
import { Locks } from "../lock.js";
import { listWorkers } from "../worker-status.js";

export interface Leftovers {
  branches: Pick<Branch, "name" | "commit">[];
  /** Their folders. */
  workspaces: string[];
  /** Removes exactly what is listed. */
  remove(): Promise<void>;
}

/**
 * The branches and workspaces that workers have kept and that no unfinished task goes on from:
 * failed attempts, stray commits and old tips. The integration branch is never among them.
 */
export async function findLeftovers({
  list,
  cwd = process.cwd(),
}: {
  list: TaskList;
  cwd?: string;
}): Promise<Leftovers> {
  if (!Repository.exists(cwd))
    throw new WorkError("no_repository", `${cwd} is not in a git repository.`);
  const repository = await Repository.open(cwd);
  const { tasks } = await list.list();
  const unfinished = tasks.filter(({ status }) => status !== "completed");
  const needed = unfinished.flatMap((task) => {
    const job = readJob(task);
    return job && job.phase !== "done"
      ? { ...job, id: task.id, isRunning: task.status === "in_progress" }
      : [];
  });

  const used = [
    ...tasks.map((task) => readJob(task)?.branch),
    ...listWorkers(list).map(({ branch }) => branch),
  ];
  const own = getDefaultBranchName(list.settings.list);
  const branches: Branch[] = [];
  for (const name of new Set([own, ...used.filter((name) => name !== undefined)])) {
    // Version 0.1.0 ended its names in six letters, which outside `tasks/` could be the user's own word.
    const suffix =
      name === own ? /^-(\d+|old)-(?:[0-9a-f]{8}|[0-9a-z]{6})$/ : /^-(\d+|old)-[0-9a-f]{8}$/;
    for (const branch of await repository.listBranches(`${name}-*`)) {
      const id = branch.name.slice(name.length).match(suffix)?.[1];
      const job = needed.find((job) => job.id === id);
      const isNeeded =
        job &&
        (job.isRunning || (!job.restart && branch.name.endsWith(`-${job.head?.slice(0, 8)}`)));
      if (id && !isNeeded && !branch.checkout) branches.push(branch);
    }
  }

  const { runsFolder } = list.settings;
  const pool = new WorkspacePool(repository, runsFolder, new Locks(path.join(runsFolder, "locks")));
  const leases = pool
    .listNames()
    .filter((name) => !needed.some(({ workspace }) => workspace === name))
    .flatMap((name) => pool.tryLock(name) ?? []);
  for (const lease of leases) pool.unlock(lease);
  return {
    branches: branches.map(({ name, commit }) => ({ name, commit })),
    workspaces: leases.map(({ workspace }) => workspace.folder),
    async remove() {
      await repository.deleteBranches(branches);
      for (const lease of leases.flatMap(({ name }) => pool.tryLock(name) ?? []))
        await pool.remove(lease);
    },
  };
}
