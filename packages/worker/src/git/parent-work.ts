import type { Task } from "@tasks/core";
import { systemClock } from "../clock.js";
import type { Isolation, StepContext } from "../context.js";
import { stopOrphanedRuns } from "../executors/runs.js";
import { readJob } from "../job/job.js";
import type { Work } from "./integration-branch.js";

/** The work of the nearest ancestor that split itself, unless that work has landed. */
export async function findParentWork(
  context: StepContext,
  isolation: Isolation,
): Promise<Work | undefined> {
  const { claim } = context;
  const { branch } = isolation;
  const seen = new Set<string>();
  for (let id = claim.task.parent; id !== undefined && !seen.has(id); ) {
    const ancestor: Task | undefined = await claim.list.get(id);
    // Subtasks are ready as soon as they exist, which is before their parent's turn has ended.
    if (ancestor?.stage === "in_progress" && ancestor.claim?.supervised) {
      await systemClock.sleep(100, claim.signal);
      claim.signal.throwIfAborted();
      continue;
    }
    const work =
      ancestor && ancestor.status !== "completed" && (await readWork(context, isolation, ancestor));
    if (work && !(await branch.repository.isAncestor(work.head, await branch.getTip())))
      return work;
    seen.add(id);
    id = ancestor?.parent;
  }
  return undefined;
}

async function readWork(
  { worker, claim }: StepContext,
  { branch, pool }: Isolation,
  task: Task,
): Promise<Work | undefined> {
  const job = readJob(task);
  if (job?.branch !== branch.name) return undefined;
  // A parent whose worker died in mid turn cannot be claimed before its subtasks are done.
  const isUnsaved = job.workspace && (job.run || job.phase === "commit");
  if (isUnsaved) await stopOrphanedRuns(worker.options.runtime, task.id);
  const lease =
    isUnsaved &&
    (await pool.attach(job.workspace as string, branch.getTaskBranch(task.id), claim.signal));
  const saved = lease
    ? await branch.saveWork(lease.workspace, task).finally(() => pool.unlock(lease))
    : undefined;
  const hasProblems = saved ? saved.problems.length > 0 : job.hasProblems;
  return hasProblems ? undefined : branch.findSavedWork(task.id, saved ?? job);
}
