import { hostname } from "node:os";
import { type Task, TaskError, type TaskList, type TaskRef } from "@tasks/core";
import { Repository } from "@tasks/git";
import { WorkError } from "../errors.js";
import { IntegrationBranch } from "../git/integration-branch.js";
import { Remote } from "../git/remote.js";
import { type Job, readJob } from "../job/job.js";

export interface TaskRequest {
  list: TaskList;
  id: TaskRef;
  /** A folder in this machine's clone, for work that was done elsewhere. Default: the current one. */
  cwd?: string;
}

/** A task that a worker did in a workspace, and its branch. It fetches the work if that is on a remote. */
export async function openTaskWork({
  list,
  id,
  cwd,
}: TaskRequest): Promise<{ task: Task; job: Job; branch: IntegrationBranch }> {
  const task = await list.get(id);
  if (!task)
    throw new TaskError("task_not_found", `Task #${id} not found.`, {
      details: { taskId: String(id) },
    });
  const job = readJob(task);
  if (!job?.branch || !job.base) {
    throw new WorkError(
      "no_work",
      `Task #${task.id} has no recorded change. Only tasks that a worker did with --worktree have one.`,
    );
  }
  const branch = await openBranch({ ...job, branch: job.branch }, cwd);
  const { repository, remote } = branch;
  const commit = getWorkCommit(task, job);
  if (remote && !(await repository.resolve(commit))) {
    if (task.status === "completed" || job.head === job.base) await branch.findTip();
    else await branch.findSavedWork(task.id, job);
    // The branch may have been squashed and deleted.
    if (!(await repository.resolve(commit))) await remote.tryFetchCommits([commit]);
  }
  return { task, job, branch };
}

/** Opens an integration branch in the checkout where it was used or, on another machine, in `cwd`. */
export async function openBranch(
  place: Pick<Job, "repository" | "machine" | "remote"> & { branch: string },
  cwd: string = process.cwd(),
): Promise<IntegrationBranch> {
  // Any clone will do for a branch on a remote, so the user's own comes first.
  const isHere =
    place.machine === hostname() &&
    !(place.remote && Repository.exists(cwd)) &&
    place.repository &&
    Repository.exists(place.repository);
  const folder = isHere ? (place.repository as string) : cwd;
  if (!Repository.exists(folder))
    throw new WorkError("no_repository", `${folder} is not in a git repository.`);
  const repository = await Repository.open(folder);
  const remote =
    place.remote === undefined
      ? undefined
      : await Remote.openNamedElsewhere(repository, place.remote);
  return new IntegrationBranch(repository, place.branch, remote);
}

/** The two commits between which a task's change lies. */
export async function findChange(
  task: Task,
  job: Job,
  { repository }: IntegrationBranch,
): Promise<{ from: string; to: string }> {
  const { base = "", head = base } = job;
  const commit = getWorkCommit(task, job);
  if (!(await repository.resolve(commit))) {
    const where =
      job.machine === hostname() ? "not in this repository" : `on the machine ${job.machine}`;
    throw new WorkError("no_work", `The work of task #${task.id} is ${where}.`);
  }
  const isOwnMerge = commit !== head && (await repository.resolve(`${commit}^2`)) === head;
  return isOwnMerge ? { from: `${commit}^`, to: commit } : { from: base, to: head };
}

function getWorkCommit({ status }: Task, { base = "", head = base, commit }: Job): string {
  return status === "completed" && commit !== undefined && head !== base ? commit : head;
}
