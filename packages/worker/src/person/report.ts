import type { Attention, Task, TaskId, TaskList, Usage } from "@tasks/core";
import { listChangedFiles } from "../git/diff.js";
import type { IntegrationBranch } from "../git/integration-branch.js";
import { type Job, readJob } from "../job/job.js";
import { addUsage, noUsage } from "../policies/budget.js";
import { listWorkers, type WorkerStatus } from "../worker-status.js";
import { findChange, openBranch } from "./task-repository.js";

export interface LandedTask {
  id: TaskId;
  subject: string;
  commit?: string;
  unchanged?: boolean;
  /** The branch with its work, if it was completed outside the worker and that work never landed. */
  unmerged?: string;
  /** Absent where the commit is not in this repository, and for all but the newest tasks. */
  size?: { files: number; additions: number; deletions: number };
  usage?: Usage;
}

export interface Report {
  completed: TaskId[];
  failed: TaskId[];
  /** The tasks that wait for an answer or a review. */
  waiting: TaskId[];
  /** The other unfinished tasks. */
  remaining: TaskId[];
  /** Oldest first. */
  landed: LandedTask[];
  attention: { id: TaskId; subject: string; kind: Attention; reason?: string }[];
  usage: Usage;
  /** The integration branch, and whether the checkout already has all of it. */
  branch?: string;
  isMerged?: boolean;
  /** The latest worker on this machine. */
  worker?: WorkerStatus;
}

/** Each size costs a git command. */
const maxSizes = 200;

/** Tells what workers have done on a list, from what is stored. `since` is in milliseconds since 1970. */
export async function getReport({
  list,
  cwd,
  since = 0,
}: {
  list: TaskList;
  cwd?: string;
  since?: number;
}): Promise<Report> {
  const { tasks } = await list.list();
  const jobs = new Map(tasks.flatMap((task) => (task.job ? [[task, readJob(task)] as const] : [])));
  const done = [...jobs.keys()]
    .filter(
      ({ status, completedAt = "" }) => status === "completed" && Date.parse(completedAt) >= since,
    )
    .sort((a, b) => Date.parse(a.completedAt ?? "") - Date.parse(b.completedAt ?? ""));
  const unfinished = tasks.filter(({ status }) => status !== "completed");
  const withAttention = (...kinds: (Attention | undefined)[]): TaskId[] =>
    unfinished.filter(({ attention }) => kinds.includes(attention)).map(({ id }) => id);

  const place = [...unfinished, ...done]
    .map((task) => jobs.get(task))
    .findLast((job) => job?.branch);
  // The report is worth having even where the repository or the remote cannot be reached.
  const branch = place?.branch
    ? await openBranch({ ...place, branch: place.branch }, cwd).catch(() => undefined)
    : undefined;
  const unmerged = await branch?.findUnmergedName().catch(() => place?.branch);
  // A deleted branch has nothing to merge, but the checkout may still lack its work.
  const isDeleted = branch && !unmerged && !(await branch.findTip().catch(() => undefined));
  const landed: LandedTask[] = [];
  for (const [at, task] of done.entries()) {
    const { id, subject, commit, unchanged, usage } = task;
    const job = jobs.get(task);
    const size =
      branch && job && commit && at >= done.length - maxSizes
        ? await measure(task, job, branch)
        : undefined;
    const unmerged =
      !commit && job?.head && job.head !== job.base
        ? branch?.getKeptBranch(id, job.head)
        : undefined;
    landed.push({ id, subject, commit, unchanged, unmerged, size, usage });
  }
  return {
    completed: done.map(({ id }) => id),
    failed: withAttention("failed"),
    waiting: withAttention("question", "review"),
    remaining: withAttention(undefined, "hold", "abandoned"),
    landed,
    attention: unfinished.flatMap(({ id, subject, attention, hold }) =>
      attention ? { id, subject, kind: attention, reason: hold } : [],
    ),
    usage: [...done, ...unfinished].reduce((sum, { usage }) => addUsage(sum, usage), noUsage),
    branch: isDeleted ? undefined : (unmerged ?? place?.branch),
    isMerged: isDeleted ? undefined : branch && unmerged === undefined,
    worker: listWorkers(list)[0],
  };
}

async function measure(
  task: Task,
  job: Job,
  branch: IntegrationBranch,
): Promise<LandedTask["size"]> {
  const change = await findChange(task, job, branch).catch(() => undefined);
  if (!change) return undefined;
  const files = await listChangedFiles(branch.repository, change.from, change.to);
  const sum = (count: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[count], 0);
  return { files: files.length, additions: sum("additions"), deletions: sum("deletions") };
}
