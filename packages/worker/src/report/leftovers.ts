import type { Task, TaskList } from "@tasks/core";
import {
  type Branch,
  getDefaultBranchName,
  IntegrationBranch,
  isKeptBranchName,
  Repository,
} from "@tasks/git";
import { openInstallCache } from "../checks/context.js";
import { WorkError } from "../errors.js";
import { hasUnsavedWork } from "../job/job.js";
import { hasUnreadableJob, readJob } from "../job/stored-job.js";
import { findAbsentTasks, getLanding } from "../landing/task-presence.js";
import { openLocks, openPool } from "../landing/workplace.js";
import { listWorkers } from "../worker-status.js";

export interface Leftovers {
  branches: Pick<Branch, "name" | "commit">[];
  /** Their folders. */
  workspaces: string[];
  /** Branches that are left out because they have the only copy of a completed task's work. */
  onlyCopies: Pick<Branch, "name" | "commit">[];
  /** Removes exactly `branches` and `workspaces`. */
  remove(): Promise<void>;
}

interface LeftoverOptions {
  list: TaskList;
  cwd?: string;
  /** Also list the only copies. */
  force?: boolean;
}

/**
 * The branches and workspaces that workers have kept and that no task needs: earlier attempts,
 * stray commits and old tips. The integration branch is never among them.
 */
export async function findLeftovers({
  list,
  cwd = process.cwd(),
  force,
}: LeftoverOptions): Promise<Leftovers> {
  if (!Repository.exists(cwd))
    throw new WorkError("no_repository", `${cwd} is not in a git repository.`);
  const repository = await Repository.open(cwd);
  const tasks = [
    ...(await list.list()).tasks,
    ...(await list.list({ archived: true })).tasks,
  ].filter(({ job }) => job);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const used = [
    ...tasks.map((task) => readJob(task)?.place.branch),
    ...listWorkers(list).map(({ branch }) => branch),
  ];
  const own = getDefaultBranchName(list.settings.list);
  const candidates: (Branch & { task?: string })[] = [];
  for (const name of new Set([own, ...used.filter((name) => name !== undefined)]))
    candidates.push(...(await new IntegrationBranch(repository, name).kept.list()));
  const unneeded = candidates.filter(
    (branch) => !branch.checkout && !isNeeded(branch, byId.get(branch.task ?? "")),
  );

  const completed = tasks.filter(({ status }) => status === "completed");
  const absent = force ? [] : await findWithoutCopy(repository, completed);
  const onlyCopies: Branch[] = [];
  for (const branch of unneeded)
    if (await holdsAny(repository, branch, absent)) onlyCopies.push(branch);
  const branches = unneeded.filter((branch) => !onlyCopies.includes(branch));

  const { runsFolder } = list.settings;
  const { pool } = await openPool(repository, runsFolder, openLocks(runsFolder));
  // A job that cannot be read may name any workspace.
  const mayBeNamed = tasks.some((task) => task.status !== "completed" && hasUnreadableJob(task));
  const named = [...tasks.filter(({ status }) => status !== "completed"), ...absent].map((task) => {
    const job = readJob(task);
    return job?.phase === "done" ? undefined : job?.workspace;
  });
  const workspaces = pool
    .listNames()
    .flatMap((name) => (!mayBeNamed && !named.includes(name) && pool.tryLock(name)) || []);
  for (const workspace of workspaces) pool.unlock(workspace);
  const toEntry = ({ name, commit }: Branch): Pick<Branch, "name" | "commit"> => ({ name, commit });
  return {
    branches: branches.map(toEntry),
    workspaces: workspaces.map(({ folder }) => folder),
    onlyCopies: onlyCopies.map(toEntry),
    async remove() {
      await repository.deleteBranches(branches);
      for (const workspace of workspaces.flatMap(({ name }) => pool.tryLock(name) ?? []))
        await pool.remove(workspace);
    },
  };
}

/** An unfinished task keeps its latest work, and everything while it runs or if its job cannot be read. */
function isNeeded({ name }: Branch, task: Task | undefined): boolean {
  if (!task) return false;
  const job = readJob(task);
  if (!job || task.status === "in_progress") return true;
  const isUnlanded = job.phase !== "done" || !job.hasLanded;
  return (
    task.status === "pending" &&
    isUnlanded &&
    (hasUnsavedWork(job) || name.endsWith(`-${job.work?.head.slice(0, 8)}`))
  );
}

/** The tasks whose work is on none of the branches that stay. */
async function findWithoutCopy(repository: Repository, completed: Task[]): Promise<Task[]> {
  const staying = (await repository.listBranches("")).filter(({ name }) => !isKeptBranchName(name));
  const remoteBranches = completed.flatMap((task) => {
    const { remote, branch } = readJob(task)?.place ?? {};
    return remote === undefined ? [] : `refs/remotes/${remote}/${branch}`;
  });
  return findAbsentTasks(repository, completed, [
    "HEAD",
    ...staying.map(({ commit }) => commit),
    ...new Set(remoteBranches),
  ]);
}

async function holdsAny(
  repository: Repository,
  branch: Branch & { task?: string },
  tasks: Task[],
): Promise<boolean> {
  if (branch.task !== undefined && tasks.some(({ id }) => id === branch.task)) return true;
  const landed = tasks.filter((task) => {
    const job = readJob(task);
    return job && getLanding(job);
  });
  return (await findAbsentTasks(repository, landed, [branch.commit])).length < landed.length;
}

/** Empties the list's cache of installs, and returns the bytes freed. Running steps keep their copies. */
export function clearInstallCache({ runsFolder }: { runsFolder: string }): Promise<number> {
  return openInstallCache({ dir: runsFolder }, openLocks(runsFolder)).clear();
}
