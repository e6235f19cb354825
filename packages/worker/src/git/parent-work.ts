import type { Task } from "@tasks/core";
import type { Isolation, StepContext } from "../context.js";
import { stopOrphanedRuns } from "../executors/runs.js";
import type { Claim } from "../job/claim.js";
import { readJob } from "../job/job.js";
import type { IntegrationBranch, Work } from "./integration-branch.js";

/** Whether a worker still holds one of the task's ancestors. */
export async function isAncestorRunning(claim: Claim): Promise<boolean> {
  return (await listAncestors(claim)).some(
    (task) => task.stage === "in_progress" && task.claim?.supervised,
  );
}

/** The work of the nearest ancestor that split itself, unless that work has landed. */
export async function findParentWork(
  context: StepContext,
  isolation: Isolation,
): Promise<Work | undefined> {
  for (const ancestor of await listAncestors(context.claim)) {
    const work = ancestor.status !== "completed" && (await readWork(context, isolation, ancestor));
    if (work && !(await hasLanded(isolation.branch, work.head))) return work;
  }
  return undefined;
}

/** Whether the branch has a commit, or had it before the user took its work and it started again. */
export async function hasLanded(branch: IntegrationBranch, commit: string): Promise<boolean> {
  const { repository, name } = branch;
  if (await repository.isAncestor(commit, await branch.getTip())) return true;
  return (await repository.listBranches(`${name}-old-*`, `--contains=${commit}`)).length > 0;
}

/** Nearest first. It ends at a loop, which another program may have written. */
async function listAncestors({ list, task }: Claim): Promise<Task[]> {
  const ancestors = new Map<string, Task>();
  for (let id = task.parent; id !== undefined && id !== task.id && !ancestors.has(id); ) {
    const ancestor: Task | undefined = await list.get(id);
    if (ancestor) ancestors.set(id, ancestor);
    id = ancestor?.parent;
  }
  return [...ancestors.values()];
}

async function readWork(
  { worker, claim }: StepContext,
  { branch, pool }: Isolation,
  task: Task,
): Promise<Work | undefined> {
  const job = readJob(task);
  if (job?.branch !== branch.name) return undefined;
  // A parent whose worker died in mid turn cannot be claimed before its subtasks are done.
  const unsaved = job.run || job.phase === "commit" ? job.workspace : undefined;
  if (unsaved) await stopOrphanedRuns(worker.options.runtime, task.id);
  const lease =
    unsaved && (await pool.attach(unsaved, branch.getTaskBranch(task.id), claim.signal));
  const saved = lease
    ? await branch.saveWork(lease.workspace, task).finally(() => pool.unlock(lease))
    : undefined;
  const hasProblems = saved ? saved.problems.length > 0 : job.hasProblems;
  return hasProblems ? undefined : branch.findSavedWork(task.id, saved ?? job);
}
