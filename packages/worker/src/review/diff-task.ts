import path from "node:path";
import type { Task } from "@tasks/core";
import { type Diff, readDiff, Workspace } from "@tasks/git";
import { WorkError } from "../errors.js";
import { readJob } from "../job/stored-job.js";
import { readPlanDiff } from "../landing/plan-diff.js";
import {
  findChange,
  openBranch,
  openTaskWork,
  type TaskRequest,
} from "../landing/task-repository.js";
import { getWorkspacesFolder } from "../landing/workplace.js";

export interface TaskDiff extends Diff {
  /** Names this state of the work. Pass it to `approveTasks` or `rejectTask`. */
  head?: string;
  /** For work that a person has already judged once. `diff` is absent if that state is not on this machine. */
  sinceVerdict?: { approved: boolean; reason?: string; diff?: Diff };
}

type DiffRequest = TaskRequest & { maxBytes?: number };

/** A task's change at any phase: the files as they are now, the saved work, or what landed. For a plan, its whole change. */
export async function diffTask(request: DiffRequest): Promise<TaskDiff> {
  const plan = await request.list.get(request.id);
  if (plan?.branch !== undefined) return diffPlan(plan, request);
  const { task, job, work, branch } = await openTaskWork(request);
  const { repository, kept } = branch;
  if (
    (job.phase === "execute" || job.phase === "commit") &&
    job.workspace &&
    task.status === "in_progress"
  ) {
    const folder = path.join(getWorkspacesFolder(request.list.settings.runsFolder), job.workspace);
    const workspace = new Workspace(repository, folder);
    const unsaved =
      workspace.checkpoint?.branch === kept.getTaskBranch(task.id) && (await workspace.peek());
    if (unsaved) return readDiff(workspace, unsaved.base, unsaved.tree, request.maxBytes);
  }
  const { from, to } = await findChange(task, job, branch);
  const diff = { ...(await readDiff(repository, from, to, request.maxBytes)), head: work.head };
  const verdict = job.phase === "done" ? undefined : job.lastVerdict;
  if (!verdict || task.holdKind !== "review") return diff;
  // The earlier work is first moved to the new base, so that other tasks' changes do not show.
  const earlier =
    (await repository.resolve(verdict.head)) &&
    (await repository.replay(from, verdict.base, verdict.head));
  const since = earlier
    ? await readDiff(repository, earlier.tree, to, request.maxBytes)
    : undefined;
  return {
    ...diff,
    sinceVerdict: { approved: verdict.approved, reason: verdict.reason, diff: since },
  };
}

async function diffPlan(plan: Task, { list, cwd, maxBytes }: DiffRequest): Promise<Diff> {
  const pages = [
    await list.list({ plan: plan.id, archived: true }),
    await list.list({ plan: plan.id }),
  ];
  const tasks = pages.flatMap((page) => page.tasks);
  const place = tasks.map((task) => readJob(task)?.place).findLast((each) => each?.branch);
  if (!place?.branch) return { diff: "", files: [], truncated: false };
  const branch = await openBranch({ ...place, branch: place.branch }, cwd);
  const lastSeen = readJob(plan)?.work?.head;
  const tip = (await branch.findTip()) ?? (lastSeen && (await branch.repository.resolve(lastSeen)));
  if (!tip)
    throw new WorkError("no_work", `The branch ${branch.mergeName} is not in this repository.`);
  return readPlanDiff(branch, tasks, tip, maxBytes);
}
