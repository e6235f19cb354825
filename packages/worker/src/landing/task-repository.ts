import { type Task, TaskError, type TaskList, type TaskRef } from "@tasks/core";
import {
  findPresent,
  getLandingId,
  IntegrationBranch,
  Remote,
  Repository,
  readCommit,
} from "@tasks/git";
import { isThisMachine } from "@tasks/process";
import { WorkError } from "../errors.js";
import type { Job, Work } from "../job/job.js";
import { readJob } from "../job/stored-job.js";

export interface TaskRequest {
  list: TaskList;
  id: TaskRef;
  /** A folder in this machine's clone, for work that was done elsewhere. Default: the current one. */
  cwd?: string;
}

/** A task that a worker did in a workspace, and its branch. */
export async function openTaskWork({
  list,
  id,
  cwd,
}: TaskRequest): Promise<{ task: Task; job: Job; work: Work; branch: IntegrationBranch }> {
  const task = await list.get(id);
  if (!task)
    throw new TaskError("task_not_found", `Task #${id} not found.`, {
      details: { taskId: String(id) },
    });
  const job = readJob(task);
  if (!job?.place.branch || !job.work) {
    const message = `Task #${task.id} has no recorded change. Only tasks that a worker did with --worktree have one.`;
    throw new WorkError("no_work", message);
  }
  const branch = await openBranch({ ...job.place, branch: job.place.branch }, cwd);
  return { task, job, work: job.work, branch };
}

/** Opens an integration branch in the checkout where it was used or, on another machine, in `cwd`. */
export async function openBranch(
  place: Job["place"] & { branch: string },
  cwd: string = process.cwd(),
): Promise<IntegrationBranch> {
  // Any clone will do for a branch on a remote, so the user's own comes first.
  const isHere =
    isThisMachine(place.machine ?? "") &&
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

/** The two commits between which a task's change lies. It fetches them if they are on a remote. */
export async function findChange(
  task: Task,
  job: Job,
  branch: IntegrationBranch,
): Promise<{ from: string; to: string }> {
  const change = await locateChange(task, job, branch);
  if (change) return change;
  const { machine = "" } = job.place;
  const where = isThisMachine(machine) ? "not in this repository" : `on the machine ${machine}`;
  throw new WorkError("no_work", `The work of task #${task.id} is ${where}.`);
}

async function locateChange(
  { id }: Task,
  job: Job,
  branch: IntegrationBranch,
): Promise<{ from: string; to: string } | undefined> {
  const { repository, remote } = branch;
  const { work } = job;
  const landing = job.phase === "done" ? job.landing : undefined;
  if (!landing) {
    if (!work) return undefined;
    if (work.head === work.base || (job.phase === "done" && job.hasLanded)) {
      const tip = (await repository.resolve(work.base)) ?? (await branch.findTip());
      return tip ? { from: tip, to: tip } : undefined;
    }
    const to = (await repository.resolve(work.head)) ?? (await branch.kept.locate(id, work)).commit;
    return to ? { from: work.base, to } : undefined;
  }
  const change = { from: landing.from ?? `${landing.commit}^`, to: landing.commit };
  if (await repository.resolve(landing.commit)) return change;
  // The branch may have been rebuilt since, or squashed and deleted.
  const tip = await branch.findTip();
  await remote?.tryFetchCommits([landing.commit]);
  if (await repository.resolve(landing.commit)) return change;
  const proof = (await findPresent(repository, [landing], tip ? [tip] : [])).get(landing.id);
  const copy = proof && (await readCommit(repository, proof));
  return copy && getLandingId(copy) === landing.id ? { from: `${proof}^`, to: proof } : undefined;
}
