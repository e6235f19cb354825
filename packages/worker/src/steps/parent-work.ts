import type { Task } from "@tasks/core";
import { createLandingId } from "@tasks/git";
import { hasChange, hasUnsavedWork, type Work } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { formatTitle } from "../landing/commit-messages.js";
import { findOwnLanding, listNeighbours } from "../landing/task-presence.js";
import type { Claim } from "../runs/claim.js";
import { stopOrphanedRuns } from "../runs/run-step.js";
import type { IsolatedContext } from "./context.js";

/** Whether a worker still holds one of the task's ancestors. */
export async function isAncestorRunning(claim: Claim): Promise<boolean> {
  return (await listAncestors(claim)).some(
    (task) => task.stage === "in_progress" && task.claim?.supervised,
  );
}

/** Where a subtask starts: at the work of the nearest ancestor that split itself, unless `tip` has that. */
export async function findParentWork(
  context: IsolatedContext,
  tip: string,
): Promise<Work | undefined> {
  const { branch } = context.isolation;
  for (const ancestor of await listAncestors(context.claim)) {
    const job = ancestor.status === "completed" ? undefined : readJob(ancestor);
    if (job?.place.branch !== branch.name || job.phase === "done") continue;
    // A parent whose worker died in mid turn cannot be claimed before its subtasks are done.
    const saved =
      hasUnsavedWork(job) && job.workspace
        ? await saveWork(context, ancestor, job.workspace)
        : undefined;
    const work = saved ? { ...job.work, ...saved } : job.work;
    if (!hasChange(work) || work.hasProblems) continue;
    const { commit: head } = await branch.kept.locate(ancestor.id, work);
    const { base, title = ancestor.subject, included = [] } = work;
    const id = createLandingId(job.nonce, work.head);
    const neighbours = await listNeighbours(context.claim.list, [job]);
    if (!head || (await findOwnLanding(branch.repository, { ...job, work }, tip, neighbours)))
      continue;
    const isSigned = (signOff: typeof job.approval): boolean =>
      !signOff || signOff.approvedHead === work.head;
    const { verdict } = ancestor;
    const isApproved = verdict
      ? verdict.approved && verdict.head === work.head
      : isSigned(job.approval);
    const needs = {
      needsApproval: !isApproved || undefined,
      needsReview: !isSigned(job.review) || undefined,
    };
    const isByAgent = job.session && true;
    const part = { task: ancestor.id, title, id, base, head, isByAgent, ...needs };
    return { base, head, isUnpermitted: work.isUnpermitted, included: [...included, part] };
  }
  return undefined;
}

/** Nearest first. It ends at a loop, which another program may have written. */
export async function listAncestors({ list, task }: Claim): Promise<Task[]> {
  const ancestors = new Map<string, Task>();
  for (let id = task.parent; id !== undefined && id !== task.id && !ancestors.has(id); ) {
    const ancestor: Task | undefined = await list.get(id);
    if (ancestor) ancestors.set(id, ancestor);
    id = ancestor?.parent;
  }
  return [...ancestors.values()];
}

async function saveWork(
  { runtime, claim, isolation }: IsolatedContext,
  task: Task,
  name: string,
): Promise<Work | undefined> {
  const { branch, pool } = isolation;
  await stopOrphanedRuns(runtime, task.id);
  const taskBranch = branch.kept.getTaskBranch(task.id);
  const workspace = await pool.attach(taskBranch, name, claim.signal);
  if (!workspace) return undefined;
  const { base, head, title, problems } = await branch.kept
    .save(task.id, workspace, formatTitle(task))
    .finally(() => pool.detach(taskBranch));
  return { base, head, title, hasProblems: problems.length > 0 };
}
