import type { StepContext } from "../context.js";
import { hasCode } from "../errors.js";
import { describeFailure, type RunRequest, runCommand } from "../executors/runs.js";
import type { JobEvent } from "../job/events.js";
import type { Failure } from "../job/job.js";
import { needsUpdate } from "../job/next-phase.js";

/** Checks a task in the folder that all tasks share. With workspaces, the merge queue checks. */
export async function checkInPlace(context: StepContext): Promise<JobEvent> {
  const { worker, claim, profile, slot } = context;
  const { cwd } = worker.options;
  const hasHooks = claim.list.hasCompletionHooks();
  if (!profile.check && !hasHooks) return { kind: "landed" };

  if (!profile.check) await claim.save({ job: context.job });
  const failed = await runCheck({ contexts: [context], cwd, slot, signal: claim.signal });
  if (await mustLeaveQueue(context)) return { kind: "skipped" };
  const failure = failed ?? (await runHooks(context, cwd));
  return failure ? { kind: "failed", failure } : { kind: "landed" };
}

export async function runCheck(
  request: Omit<RunRequest, "step">,
  step: "check" | "baseline" = "check",
): Promise<Failure | undefined> {
  const [context] = request.contexts;
  const { check } = context.profile;
  if (!check) return undefined;
  const run = await runCommand(check, { ...request, step });
  return run.status === "completed" ? undefined : describeFailure(context, "check", run);
}

export async function runHooks(
  { claim, job }: StepContext,
  cwd: string,
): Promise<Failure | undefined> {
  if (claim.status === "completed") return undefined;
  const result = job.turn?.kind === "done" ? job.turn.result : undefined;
  try {
    await claim.list.runCompletionHooks(claim.task.id, { cwd, result });
    return undefined;
  } catch (error) {
    if (!hasCode(error, "hook_blocked")) throw error;
    return { kind: "hook", cause: error.message };
  }
}

/** Reads the task again. True if its work is no longer wanted as it is. */
export async function mustLeaveQueue(context: StepContext): Promise<boolean> {
  await context.claim.refresh();
  const situation = context.getSituation();
  const { suspension } = situation;
  return (
    (suspension !== undefined && suspension.kind !== "no_more_turns") ||
    needsUpdate(context.job, situation)
  );
}
