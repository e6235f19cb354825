import { hostname } from "node:os";
import { type Task, TaskError, type TaskList, type TaskRef } from "@tasks/core";
import { Repository } from "@tasks/runtime/git";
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

/** A task that a worker has worked on in a workspace, with the branch that its work is for. */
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
  return { task, job, branch: await openBranch({ ...job, branch: job.branch }, cwd) };
}

/** Opens an integration branch in the checkout where it was used or, on another machine, in `cwd`. */
export async function openBranch(
  place: Pick<Job, "repository" | "machine" | "remote"> & { branch: string },
  cwd: string = process.cwd(),
): Promise<IntegrationBranch> {
  const isHere =
    place.machine === hostname() &&
    !place.remote &&
    place.repository &&
    Repository.exists(place.repository);
  const folder = isHere ? (place.repository as string) : cwd;
  if (!Repository.exists(folder))
    throw new WorkError("no_repository", `${folder} is not in a git repository.`);
  const repository = await Repository.open(folder);
  const remote =
    place.remote === undefined ? undefined : await Remote.open(repository, place.remote);
  return new IntegrationBranch(repository, place.branch, remote);
}

/** The two commits between which a task's change lies. It fetches them if they are on a remote. */
export async function findChange(
  task: Task,
  job: Job,
  branch: IntegrationBranch,
): Promise<{ from: string; to: string }> {
  const { repository } = branch;
  const { base = "", head = base, commit } = job;
  const isLanded = task.status === "completed" && commit !== undefined && head !== base;
  const to = isLanded ? commit : head;
  if (!(await repository.resolve(to)))
    await (task.status === "completed" || head === base
      ? branch.findTip()
      : branch.findSavedWork(task.id, job));
  if (await repository.resolve(to)) return { from: isLanded ? `${commit}^` : base, to };
  const where =
    job.machine === hostname() ? "no longer in this repository" : `on the machine ${job.machine}`;
  throw new WorkError("no_work", `The work of task #${task.id} is ${where}.`);
}
