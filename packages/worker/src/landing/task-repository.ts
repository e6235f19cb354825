import { type Task, TaskError, type TaskList, type TaskRef } from "@tasks/core";
import {
  findPresent,
  getLandingId,
  IntegrationBranch,
  type Landing,
  Remote,
  Repository,
  readCommit,
} from "@tasks/git";
import { isThisMachine } from "@tasks/process";
import { WorkError } from "../errors.js";
import { getJudgedBase, hasChange, type Job, type Work } from "../job/job.js";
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
  signal,
}: TaskRequest & { signal?: AbortSignal }): Promise<{
  task: Task;
  job: Job;
  work: Work;
  branch: IntegrationBranch;
}> {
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
  const branch = await openBranch({ ...job.place, branch: job.place.branch }, cwd, signal);
  return { task, job, work: job.work, branch };
}

/** Opens an integration branch in the checkout where it was used or, on another machine, in `cwd`. */
export async function openBranch(
  place: Job["place"] & { branch: string },
  cwd: string = process.cwd(),
  signal?: AbortSignal,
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
      : await Remote.openNamedElsewhere(repository, place.remote, signal);
  return new IntegrationBranch(repository, place.branch, remote);
}

/** The two commits between which a task's change lies. It fetches them if they are on a remote. */
export async function findChange(
  task: Task,
  job: Job,
  branch: IntegrationBranch,
): Promise<{ from: string; to: string }> {
  const tip = job.phase === "done" ? await branch.findTip() : undefined;
  const change = await locateChange(task, job, branch, tip);
  if (change) return change;
  const { machine = "" } = job.place;
  const where = isThisMachine(machine) ? "not in this repository" : `on the machine ${machine}`;
  throw new WorkError("no_work", `The work of task #${task.id} is ${where}.`);
}

export function toChange({ from, commit }: Landing): { from: string; to: string } {
  return { from: from ?? `${commit}^`, to: commit };
}

async function locateChange(
  { id }: Task,
  job: Job,
  branch: IntegrationBranch,
  tip: string | undefined,
): Promise<{ from: string; to: string } | undefined> {
  const { repository, remote } = branch;
  const { work } = job;
  const landing = job.phase === "done" ? job.landing : undefined;
  if (!landing) {
    if (!work) return undefined;
    if (!hasChange(work) || (job.phase === "done" && job.hasLanded)) {
      const any = (await repository.resolve(work.base)) ?? (await branch.findTip());
      return any ? { from: any, to: any } : undefined;
    }
    const to = (await repository.resolve(work.head)) ?? (await branch.kept.locate(id, work)).commit;
    return to ? { from: getJudgedBase(work), to } : undefined;
  }
  const change = toChange(landing);
  // After a rebuild the branch has a copy, in which a conflict may have been resolved.
  const proof = tip && (await findPresent(repository, [landing], [tip])).get(landing.id);
  if (proof === landing.commit) return change;
  const copy = proof && (await readCommit(repository, proof));
  if (copy && getLandingId(copy) === landing.id) return { from: `${proof}^`, to: proof };
  // The branch may have been squashed and deleted.
  if (!(await repository.resolve(landing.commit))) await remote?.tryFetchCommits([landing.commit]);
  return (await repository.resolve(landing.commit)) ? change : undefined;
}
