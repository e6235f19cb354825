import { runCheck } from "../checks/run-check.js";
import { isAgent } from "../executor.js";
import type { QueueEvent } from "../job/events.js";
import type { JobIn } from "../job/job.js";
import { mustLeaveQueue } from "../job/next-phase.js";
import { findUncommitted } from "../landing/uncommitted-work.js";
import type { Progressing, StepContext } from "./context.js";

type Job = JobIn<"queued" | "check">;

/** Checks a task in the folder that all tasks share. With workspaces, the merge queue checks. */
export async function* checkInPlace(job: Job, context: StepContext): Progressing {
  const { claim, profile, slot } = context;
  const { check } = profile;
  if (job.mayHaveLanded) return { kind: "not_landed" };
  if (!check && !claim.list.hasCompletionHooks()) return landInPlace(context);

  // A check stores the job when its run starts, but a hook is no run.
  if (check) yield { kind: "check_started" };
  else await claim.save();
  const failure =
    check && (await runCheck(context, { check, tasks: [claim], slot, signal: claim.signal }));
  if (!failure) return (await beforeLand(job, context)) ?? landInPlace(context);
  return (await isWithdrawn(job, context)) ? { kind: "skipped" } : { kind: "failed", failure };
}

async function landInPlace({ repository, claim }: StepContext): Promise<QueueEvent> {
  // Work in place needs no git, so a repository that cannot be read must not stop it.
  const uncommitted =
    repository && (await findUncommitted(repository, claim.task).catch(() => undefined));
  return { kind: "landed", uncommitted };
}

/** Runs the completion hooks on work that has passed its check. An event keeps the work from landing. */
export async function beforeLand(
  job: Job,
  context: StepContext,
  commit?: string,
): Promise<QueueEvent | undefined> {
  const { claim } = context;
  if (await isWithdrawn(job, context)) return { kind: "skipped" };
  if (claim.status === "completed" || !claim.list.hasCompletionHooks()) return undefined;
  const check = { hooksFor: claim, result: job.result };
  const failure = await runCheck(context, { check, commit, tasks: [claim], signal: claim.signal });
  if (await isWithdrawn(job, context)) return { kind: "skipped" };
  return failure && { kind: "failed", failure };
}

/** Reads the task again. True if its work is no longer wanted as it is. */
export async function isWithdrawn(job: Job, { claim, profile }: StepContext): Promise<boolean> {
  await claim.refresh();
  return mustLeaveQueue(job, { ...claim.getState(), isAgent: isAgent(profile.executor) });
}
